"""Notices a game that changes in the middle of a run. It sees every trajectory, so it only counts."""

from __future__ import annotations

from collections import deque
from typing import Any, Sequence

import numpy as np

from .sample import SensorSpec
from .sensors import rounded

# Something has stopped after this many decisions, which are also many times its recent and its longest wait.
LEAST_SILENCE = 2000
TIMES_RECENT = 200
TIMES_LONGEST = 5
LEAST_EVENTS = 20
RECENT_WAITS = 10
# What an agent learns to avoid dwindles first: its last waits are this many times the usual.
DWINDLING = 3
# A reward that came with this share of decisions is a step's, and dwindles only as agents drop out one by one.
EVERY_STEP = 0.3
TIMES_LONGEST_OF_STEPS = 20
# Episodes have stopped ending only once one has run for this many times the longest that ended.
TIMES_LONGEST_EPISODE = 3
# One observation in so many decisions is looked at, and the first looks give the usual range.
LOOK_EVERY = 50
USUAL_LOOKS = 80
# A value has run away when it is this many times that range, in this many of the last 32 looks.
RUNAWAY = 20
LEAST_LOOKS = 8


class Stream:
    """Follows something that happens now and then, such as a reward, to notice when it stops.

    Waits are in decisions.
    """

    def __init__(self) -> None:
        self.last_step = 0
        # The wait so far.
        self.silence = 0
        self._events = 0
        # How many trajectories had any, and how long all the waits for them were.
        self._times = 0
        self._decisions = 0
        self._longest = 0
        self._waits: deque[int] = deque(maxlen=RECENT_WAITS)

    def add(self, events: int, decisions: int, step: int) -> None:
        """Count a trajectory of so many decisions, in which the thing happened `events` times."""
        self.silence += decisions
        if events:
            self._waits.append(self.silence)
            self._events += events
            self._times += 1
            self._decisions += self.silence
            self._longest = max(self._longest, self.silence)
            self.last_step = step
            self.silence = 0

    @property
    def has_stopped(self) -> bool:
        """Whether it has stopped abruptly, rather than dwindled."""
        if self.silence < LEAST_SILENCE or self._events < LEAST_EVENTS:
            return False
        if self._events > EVERY_STEP * self._decisions and self.silence > TIMES_LONGEST_OF_STEPS * self._longest:
            return True
        recent = sum(self._waits) / len(self._waits)
        is_abrupt = self._times >= LEAST_EVENTS and recent <= DWINDLING * self._decisions / self._times
        return is_abrupt and self.silence > max(TIMES_RECENT * recent, TIMES_LONGEST * self._longest)


class Range:
    """Follows how large the values of one sensor get, to notice when they run far beyond their early range."""

    def __init__(self) -> None:
        self.runaway: dict[str, Any] | None = None
        self._usual = 0.0
        self._looks = 0
        self._since = 0
        self._recent: deque[bool] = deque(maxlen=32)

    def add(self, values: Any, step: int) -> None:
        """Look at one observation. The first looks give the usual size, and many far beyond it set `runaway`."""
        sizes = abs(values)
        size = float(sizes.max())
        self._looks += 1
        if self._looks <= USUAL_LOOKS:
            self._usual = max(self._usual, size)
            return
        is_far = size > RUNAWAY * max(1.0, self._usual)
        if not any(self._recent):
            self._since = step
            self.runaway = None
        self._recent.append(is_far)
        if is_far and sum(self._recent) >= LEAST_LOOKS and size > (self.runaway or {}).get("now", 0):
            figures = {"before": rounded(self._usual), "now": rounded(size)}
            self.runaway = {"step": self._since, "index": int(np.argmax(sizes)), **figures}


class Changes:
    """Follows one behavior's endings, rewards and observations, for any that stop or run away."""

    def __init__(self, sensors: Sequence[SensorSpec]) -> None:
        self._streams = {kind: Stream() for kind in ("episodes", "rewards", "group rewards", "gains")}
        self._ranges = {index: (sensor, Range()) for index, sensor in enumerate(sensors) if not sensor.is_picture}
        self._longest_episode = 0
        self._longest_running = 0
        self._unlooked = 0
        self._told: list[Any] = []

    def add(self, last: Any, rewards: list[float], group: list[float], length: int, step: int) -> bool:
        """Count one trajectory, and return whether the list of what has stopped or run away has changed.

        `last` is the trajectory's last decision, and `length` its episode's so far.
        """
        count = len(rewards)
        streams = self._streams
        streams["episodes"].add(last.done, count, step)
        streams["rewards"].add(count - rewards.count(0), count, step)
        streams["group rewards"].add(len(group) - group.count(0), count, step)
        streams["gains"].add(max(rewards) > 0, count, step)
        if last.done:
            self._longest_episode = max(self._longest_episode, length)
            self._longest_running = 0
        else:
            self._longest_running = max(self._longest_running, length)
        self._unlooked += count
        if self._unlooked < LOOK_EVERY:
            return False
        self._unlooked = 0
        for index, (sensor, seen) in self._ranges.items():
            seen.add(sensor.newest(last.obs[index]), step)
        told = self._told
        self._told = [(change["kind"], change.get("sensor")) for change in self.found()]
        return told != self._told

    def begin_lesson(self) -> None:
        """Forget the gains so far, as a harder lesson may put the goal out of reach."""
        self._streams["gains"] = Stream()

    def found(self) -> list[dict[str, Any]]:
        """What has stopped or run away by now, as a record lists it."""
        stopped = [kind for kind, stream in self._streams.items() if stream.has_stopped]
        if "episodes" in stopped and self._longest_running <= TIMES_LONGEST_EPISODE * self._longest_episode:
            stopped.remove("episodes")
        found: list[dict[str, Any]] = [{"kind": kind, "step": self._streams[kind].last_step} for kind in stopped]
        for sensor, seen in self._ranges.values():
            if seen.runaway:
                found.append({"kind": "observations", "sensor": sensor.name, **seen.runaway})
        return found

"""The order of the experiments, and how the time and the decisions are shared among them."""

from __future__ import annotations

import contextlib
import functools
import json
import time
import traceback
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable

from .connecting import connect
from .game import Behavior, Decision, Game, Policy
from .held import HeldActions
from .plain_play import PlainPlay
from .policies import AtRandom, Held, idle
from .speeds import LEAST_PAIRS, Speeds, drawn_orders

if TYPE_CHECKING:
    from ..inspection.unity_log import UnityLog
else:
    from inspection.unity_log import UnityLog

# For each behavior. What the others leave goes to held actions again, if an effect has not shown by then.
MOST_DECISIONS = 20_000
# The decisions of each experiment, and the share of the whole time by which it is over.
HELD, RANDOM, IDLE, TIME_SCALE = (3000, 0.2), (4000, 0.35), (2400, 0.42), (2400, 0.7)
# The time scales take turns in at least this many rounds, each of this many decisions of an agent.
ROUNDS, SHORTEST_ROUND, LONGEST_ROUND = 4, 8, 20
# A suspicion gets more rounds, up to this many in all.
MOST_ROUNDS = 15
PROGRESS_SECONDS = 0.25


class Trials:
    """All that is kept of one behavior."""

    def __init__(self, behavior: Behavior) -> None:
        self.held, self.speeds = HeldActions(behavior), Speeds(behavior)
        self.random, self.idle = PlainPlay(behavior), PlainPlay(behavior)


class Session:
    def __init__(self, plan: dict[str, Any], game: Game, write: Callable[[dict[str, Any]], None]) -> None:
        self._plan, self._game, self._write = plan, game, write
        self._trials = functools.lru_cache(maxsize=None)(Trials)
        self._began = self._reported = time.monotonic()
        self._doing, self._scales = "", sorted({plan["time_scale"], *plan["more_scales"]} - {1})
        # By time scale.
        self._seconds: dict[float, float] = dict.fromkeys([1, *self._scales], 0)
        self._decisions: Counter[float] = Counter()

    def run(self) -> None:
        seed, scale = self._plan["environment"]["seed"], self._plan["time_scale"]
        held = Held(seed)
        # These come first, since an action that works only once would be used up by any other play.
        self._phase("Holding each action", held, lambda b, each: self._trials(b).held.add(each), *HELD)
        self._phase("Playing at random", AtRandom(seed), lambda b, each: self._trials(b).random.add(each), *RANDOM)
        self._phase("Doing nothing", idle, lambda b, each: self._trials(b).idle.add(each), *IDLE)
        self.compare_time_scales()
        unsettled = [each for each in self._game.behaviors.values() if not self._is_settled(each)]
        if unsettled:
            self._doing = "Holding each action"
            self._game.restart(scale)
            left = {each: MOST_DECISIONS - each.decisions - 2 * len(each.seats) for each in unsettled}
            self._play(held, lambda b, each: self._trials(b).held.add(each), left, until=1)

    def _is_settled(self, behavior: Behavior) -> bool:
        actions = zip(self._trials(behavior).held.describe(), behavior.sizes)
        # An action that stops working shows that only in later episodes.
        return all(size < 2 or each.get("is_clear") for each, size in actions) and self._trials(behavior).held.has_later

    def _phase(
        self, doing: str, policy: Policy, keep: Callable[[Behavior, Decision], None], decisions: int, until: float
    ) -> None:
        self._doing = doing
        self._game.restart(self._plan["time_scale"])
        self._play(policy, keep, decisions, until)

    def _play(
        self,
        policy: Policy,
        keep: Callable[[Behavior, Decision], None],
        wanted: int | dict[Behavior, int],
        until: float,
    ) -> int:
        """Until each behavior that plays has made its decisions, or that share of the time is over."""
        made: Counter[Behavior] = Counter()

        def lacks(behavior: Behavior) -> int:
            return (wanted if isinstance(wanted, int) else wanted.get(behavior, 0)) - made[behavior]

        while self._share_of_time < until and (not made or any(lacks(each) > 0 for each in made)):
            for behavior, decision in self._game.step(policy):
                # A behavior with many agents goes on while one with few catches up.
                if lacks(behavior) > -MOST_DECISIONS // 10:
                    keep(behavior, decision)
                made[behavior] += 1
            self._report()
        return sum(made.values())

    def compare_time_scales(self) -> None:
        self._doing, seed = "Trying time scales", self._plan["environment"]["seed"]
        agents = min((len(each.seats) for each in self._game.behaviors.values() if each.seats), default=0)
        if not (agents and self._scales):
            return
        decisions, until = TIME_SCALE
        length = min(max(decisions // (2 * ROUNDS * agents), SHORTEST_ROUND), LONGEST_ROUND)
        planned, orders = max(ROUNDS, decisions // (2 * length * agents)), drawn_orders([1, *self._scales], seed)
        for round_ in range(max(planned, MOST_ROUNDS)):
            is_due = round_ < planned and (self._share_of_time < until or round_ * agents < LEAST_PAIRS)
            # A slow game may take longer for the few rounds without which none count, and to settle a suspicion.
            if self._share_of_time > (1 + until) / 2 or not (is_due or self._is_speed_in_doubt()):
                return
            for scale in next(orders):
                self._game.restart(scale)
                began, keep = time.monotonic(), functools.partial(self._keep_speed, scale, round_)
                self._decisions[scale] += self._play(Held((seed, round_)), keep, length * agents, until=1)
                self._seconds[scale] += time.monotonic() - began

    def _is_speed_in_doubt(self) -> bool:
        behaviors = self._game.behaviors.values()
        return any(self._trials(behavior).speeds.is_in_doubt(scale) for behavior in behaviors for scale in self._scales)

    def _keep_speed(self, scale: float, round_: int, behavior: Behavior, decision: Decision) -> None:
        self._trials(behavior).speeds.add(scale, round_, decision)

    @property
    def _share_of_time(self) -> float:
        return float((time.monotonic() - self._began) / self._plan["seconds"])

    def _report(self) -> None:
        if time.monotonic() - self._reported > PROGRESS_SECONDS:
            self._reported = time.monotonic()
            decisions = min((each.decisions for each in self._game.behaviors.values() if each.decisions), default=0)
            self._write({"doing": self._doing, "done": min(1, max(self._share_of_time, decisions / MOST_DECISIONS))})

    def describe(self) -> dict[str, Any]:
        speeds = {scale: self._decisions[scale] / seconds for scale, seconds in self._seconds.items() if seconds}
        return {
            "behaviors": [self._describe(each) for each in self._game.behaviors.values() if each.decisions],
            "speeds": [{"time_scale": scale, "decisions_per_second": speed} for scale, speed in speeds.items()],
        }

    def _describe(self, behavior: Behavior) -> dict[str, Any]:
        trials = self._trials(behavior)
        return {
            "name": behavior.name,
            "agents": len(behavior.seats),
            "decisions": behavior.decisions,
            "sensors": {each.name: each.shape for each in behavior.sensors},
            "continuous": behavior.continuous,
            "branches": behavior.branches,
            "actions": trials.held.describe(),
            "random": trials.random.describe(),
            "idle": trials.idle.describe(),
            "time_scales": [{"time_scale": each, **trials.speeds.describe(each)} for each in self._scales],
        }


def run_session(plan: dict[str, Any], on_played: Callable[[], None]) -> None:
    """Writes lines of JSON: how far it is, and at last what it measured, however the play ended."""
    from mlagents_envs.exception import UnityCommunicatorStoppedException

    logs = plan["unity_log"]
    unity_log = UnityLog(Path(logs["run_logs"]), logs["in_editor"], logs["project"] and Path(logs["project"]))
    environment, engine = connect(plan)
    with Path(plan["results_file"]).open("w", encoding="utf-8", buffering=1) as file:
        session = Session(plan, Game(environment, engine), lambda line: print(json.dumps(line), file=file))
        try:
            session.run()
            ending = "finished"
        except (KeyboardInterrupt, UnityCommunicatorStoppedException):
            ending = "stopped"
        except Exception:
            traceback.print_exc()
            ending = "failed"
        on_played()
        print(json.dumps({"doing": "Working it out", "done": 1}), file=file)
        print(json.dumps({"ending": ending, "unity_log": unity_log.read(), **session.describe()}), file=file)
    with contextlib.suppress(Exception):
        environment.close()

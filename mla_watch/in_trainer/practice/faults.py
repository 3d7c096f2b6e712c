"""The faults that can be planted in a practice run, to see what each looks like."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

GAME_FAULTS = {
    "big-rewards": "every reward is 1000 times too large",
    "growing-noise": "zero-mean reward noise that keeps growing",
    "sudden-noise": "large zero-mean reward noise",
    "blind": "the observations are useless",
    "padded": "Space Size is two more than the observations made",
    "frozen": "the observations are set only when an episode begins",
    "world-coordinates": "the observations are positions far from the origin",
    "no-target": "the agent observes its own position, and not the goal",
    "blank-camera": "the only sensor is a camera that shows nothing",
    "runaway": "an observation grows without end, as when the agent falls through the floor",
    "tags-match-nothing": "nothing that the rays hit has one of their Detectable Tags",
    "undefined-tag": "a Detectable Tag is not defined in the project",
    "no-actions": "the agents wander, whatever they choose",
    "no-reward": "no reward is ever given",
    "quitting": "walking off a ledge costs less than walking to the goal",
    "loitering": "each step is rewarded, so arriving loses reward",
    "instant": "each episode begins at the goal",
    "flag-not-reset": "once the goal is reached, every later episode ends at once",
    "group-lost": "the agents leave their group after an episode, so its reward stops",
    "exceptions": "the game logs an exception at every step, and goes on",
    "throws": "an exception in CollectObservations stops all sending",
    "lesson-throws": "such an exception comes with a new lesson",
    "endless": "episodes never end",
    "hang": "the game freezes",
    "nan": "the game sends NaN observations",
    "crash": "the game crashes",
}

# The trainer is told the sensors only once.
SENSOR_FAULTS = ("padded", "blank-camera")

# These need what only one variant has.
VARIANT_OF_FAULT = {"tags-match-nothing": "rays", "undefined-tag": "rays", "group-lost": "group"}

SETTINGS_FAULTS = {
    "high-learning-rate": "learning_rate 0.3 and beta 0",
    "low-learning-rate": "learning_rate 1e-7",
    "high-beta": "beta 1",
    "big-batch": "batch_size above buffer_size",
    "hard-lesson": "a lesson threshold above the best reward",
    "easy-lessons": "lesson thresholds that any policy meets",
}


@dataclass(frozen=True)
class Fault:
    """A planted fault, and the trainer's step at which it begins."""

    name: str
    step: int = 0

    def __str__(self) -> str:
        return f"{self.name}@{self.step}"


class FaultClock:
    """Follows the trainer's step, to begin each planted fault on time.

    `active` is always the same set, and has the faults that have begun.
    """

    def __init__(self, faults: Sequence[Fault], step: int) -> None:
        self._starts = {fault.name: fault.step for fault in faults}
        self._step = step
        self.active: set[str] = set()
        self.advance(0)

    def advance(self, steps: int) -> None:
        self._step += steps
        self.active.update(name for name, start in self._starts.items() if self._step >= start)

    def age(self, name: str) -> int:
        """Steps since that fault began."""
        return self._step - self._starts[name]


def parse_fault(text: str) -> Fault:
    """Read `NAME` or `NAME@STEP`. Raises ValueError with a message fit for the user."""
    name, at, step = text.partition("@")
    if name not in GAME_FAULTS and name not in SETTINGS_FAULTS:
        raise ValueError(f"Unknown fault '{name}'. Choose from {', '.join([*GAME_FAULTS, *SETTINGS_FAULTS])}.")
    if at and not step.isdecimal():
        raise ValueError(f"'{step}' is not a step number. Write it like {name}@30000.")
    if at and int(step) and name in (*SETTINGS_FAULTS, *SENSOR_FAULTS):
        changed = "sensors" if name in SENSOR_FAULTS else "config"
        raise ValueError(f"'{name}' changes the {changed}, so it holds from the start. Leave out '@{step}'.")
    return Fault(name, int(step or 0))

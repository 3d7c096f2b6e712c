"""What `in_trainer/playtest` measured."""

from dataclasses import dataclass, field
from typing import Any, Literal

from mla_watch.model.logs.tally import Tally


@dataclass(frozen=True)
class Signal:
    """A value of a sensor, a whole sensor, or something else that can change."""

    sensor: str = ""
    index: int | None = None
    other: Literal["reward", "endings", "mask"] | None = None


@dataclass(frozen=True)
class Need:
    """An action has no effect while this one is at this level."""

    action: int
    level: int


@dataclass(frozen=True)
class HeldAction:
    # The decisions in which its mask left a choice.
    tries: int
    # How often chance matches as well. None if it could not be tested.
    p: float | None = None
    is_clear: bool = False
    # The clearest first.
    changes: tuple[Signal, ...] = ()
    needs: Need | None = None
    has_stopped: bool = False
    later_tries: int = 0


@dataclass(frozen=True)
class PlainPlay:
    decisions: int
    reward: float
    # Of all that ended. An agent's first episode may have begun before the reset.
    tally: Tally | None
    # Of the episodes after each agent's first, and the decisions since then.
    whole_episodes: Tally | None
    later_decisions: int
    inspections: list[dict[str, Any]]


@dataclass(frozen=True)
class Stillness:
    """The share of decisions in which an observation does not change."""

    at_1: float
    at_scale: float


@dataclass(frozen=True)
class AtTimeScale:
    """Against time scale 1."""

    time_scale: float
    decisions: int
    differs: bool | None
    # How many times as much `change` changes at 1.
    ratio: float = 1
    change: Signal | None = None
    # Only where this is what differs, rather than how much it changes.
    stillness: Stillness | None = None


@dataclass(frozen=True)
class MeasuredBehavior:
    name: str
    agents: int
    decisions: int
    sensors: dict[str, tuple[int, ...]]
    continuous: int
    branches: tuple[int, ...]
    actions: tuple[HeldAction, ...]
    random: PlainPlay
    idle: PlainPlay
    time_scales: tuple[AtTimeScale, ...]


@dataclass(frozen=True)
class Speed:
    time_scale: float
    decisions_per_second: float


@dataclass(frozen=True)
class Measures:
    ending: Literal["finished", "stopped", "failed"]
    behaviors: tuple[MeasuredBehavior, ...] = ()
    speeds: tuple[Speed, ...] = ()
    unity_log: list[dict[str, Any]] = field(default_factory=list)

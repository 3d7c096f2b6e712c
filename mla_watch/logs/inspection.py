"""What the inspection hook measured of the game, as it stands in the event file. `in_trainer/inspection` writes it."""

import json
import math
import re
from dataclasses import dataclass, field
from typing import Literal

from mla_watch.settings.stored import FORMAT, parse_record

TAG = "Watch/inspection"
STACKED = re.compile(r"StackingSensor_size([1-9]\d{0,3})_")


@dataclass(frozen=True)
class Sensor:
    """The lists have a figure for each value, up to a limit. A camera has one, over all its pixels."""

    name: str
    shape: list[int]
    is_camera: bool
    low: list[float]
    high: list[float]
    mean: list[float]
    std: list[float]
    # Whether anything in it has ever changed, and whether it has within an episode.
    changes: bool
    changes_in_episode: bool
    # How many values seem drawn anew at each decision, whatever came before.
    noisy: int = 0

    @property
    def stacked(self) -> int:
        """How many decisions' values it holds, one after the other. Unity puts that into the name."""
        count = int(match[1]) if (match := STACKED.match(self.name)) else 1
        return count if len(self.low) % count == 0 else 1


@dataclass(frozen=True)
class Action:
    kind: Literal["continuous", "discrete"]
    index: int
    # How often each choice was taken; for a continuous action, how often it was at -1, between, and at 1.
    shares: list[float]
    mean: float = 0
    std: float = 0
    # The share of decisions in which the mask left a choice.
    free: float = 1
    # How far its effect on observations or reward stands out from chance, which is 1. None if it was not tested.
    effect: float | None = None

    @property
    def has_effect(self) -> bool:
        return (self.effect or 0) > 1


@dataclass(frozen=True)
class Ending:
    """The episodes that ended one way: by Max Step, or by the game with a better, worse or usual last reward."""

    kind: Literal["max step", "reward", "penalty", "plain"]
    count: int
    # Means. `length` is in decisions.
    reward: float
    length: float
    last_reward: float


@dataclass(frozen=True)
class Rewards:
    """Of single decisions, group reward included."""

    low: float
    high: float
    # The commonest one, and the share of episodes that had a better one.
    usual: float
    found: float | None = None
    # The share of decisions that had another.
    varied: float = 0
    has_group_reward: bool = False


@dataclass(frozen=True)
class LogLine:
    """A line of Unity's log that tells of a mistake, and how often it came since the launch."""

    kind: Literal["exception", "padded", "truncated", "tag"]
    text: str
    count: int
    # For an exception or a tag, the first place in the user's scripts.
    place: str = ""
    # For padded and truncated observations, how many were made, and the Space Size.
    made: int | None = None
    expected: int | None = None
    # The tag that is not defined.
    tag: str = ""
    # Whether the exception was thrown in the part of Unity's step that comes before sending.
    stops_sending: bool = False


@dataclass(frozen=True)
class Inspection:
    step: int
    # How many decisions the sample holds.
    decisions: int
    sensors: list[Sensor]
    actions: list[Action]
    rewards: Rewards
    endings: list[Ending]
    # From 0.5, chance, to 1: how well the observations tell when the reward comes. None if it was not tested.
    reward_auc: float | None = None
    # For rewards that come at most decisions: the share of their variance that observations and actions explain.
    reward_explained: float | None = None
    # Wins, losses and draws, by team id.
    teams: dict[str, list[int]] = field(default_factory=dict)
    unity_log: list[LogLine] = field(default_factory=list)

    @property
    def episodes(self) -> int:
        return sum(ending.count for ending in self.endings)

    @property
    def mean_length(self) -> float:
        """Of episodes, in decisions. Infinite if none has ended."""
        return sum(each.length * each.count for each in self.endings) / self.episodes if self.episodes else math.inf

    def ending(self, kind: str) -> Ending | None:
        return next((ending for ending in self.endings if ending.kind == kind), None)


def parse_inspection(text: str) -> Inspection | None:
    """None if it is damaged, or of a later format."""
    try:
        stored = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return parse_record(Inspection, stored) if isinstance(stored, dict) and stored.get("format") == FORMAT else None

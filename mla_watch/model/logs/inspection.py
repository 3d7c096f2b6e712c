"""What the inspection hook measured of the game, as it stands in the event file. `in_trainer/inspection` writes it."""

import json
import math
from dataclasses import dataclass, field, replace
from typing import Literal

from mla_watch.in_trainer.inspection.sample import PICTURE_WIDTH, STACKED, SensorSpec, capacity_for
from mla_watch.model.project.matching import Shapes
from mla_watch.system.stored import FORMAT, parse_record

from .tally import Tally

TAG = "Watch/inspection"
# An action is still being tried with this spread, or while no choice has this share.
LEAST_SPREAD, MOST_SHARE = 0.05, 0.95


@dataclass(frozen=True)
class Rays:
    """`hits` counts over all rays and decisions, and `tagged` those with each Detectable Tag."""

    count: int
    hits: int
    tagged: list[int]


@dataclass(frozen=True)
class Sensor:
    """The lists have a figure for each value of the newest frame; old records have at most 1,024. A picture has one."""

    name: str
    shape: list[int]
    # True of a grid too.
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
    rays: Rays | None = None

    @property
    def stacked(self) -> int:
        """How many decisions' values it holds, one after the other."""
        return SensorSpec(self.name, tuple(self.shape)).stacked

    @property
    def size(self) -> int:
        """Of one frame."""
        return math.prod(self.shape) // self.stacked

    @property
    def kind(self) -> Literal["vector", "rays", "buffer", "camera", "grid"]:
        if not self.is_camera:
            return "rays" if self.rays else "vector" if len(self.shape) == 1 else "buffer"
        # Unity ends a grid's name so. A camera is grey or has three colours, in each frame of its stack.
        frames = int(match[1]) if (match := STACKED.match(self.name)) else 1
        has_colours = any(size in (frames, 3 * frames) for size in (self.shape[0], self.shape[-1]))
        return "camera" if has_colours and not self.name.endswith("-OneHot") else "grid"

    def newest_frame(self) -> "Sensor":
        """Records once listed the whole stack."""
        if self.stacked == 1 or len(self.low) != self.size * self.stacked:
            return self
        low, high, mean, std = (each[-self.size :] for each in (self.low, self.high, self.mean, self.std))
        return replace(self, low=low, high=high, mean=mean, std=std, noisy=self.noisy // self.stacked)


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

    @property
    def are_constant(self) -> bool:
        """But for the part of a step's cost with which an episode begins or ends."""
        slack = abs(self.usual) / 1000
        is_within_a_step = min(0, self.usual) - slack <= self.low and self.high <= max(0, self.usual) + slack
        return self.low == self.high or (is_within_a_step and not self.varied)


@dataclass(frozen=True)
class InstantEpisodes:
    """Those that the game ended after one decision, and the least and most that they earned."""

    count: int
    low: float
    high: float


@dataclass(frozen=True)
class GameChange:
    """Something stopped at `step`, or observations began to run away. `gains` are rewards above 0."""

    kind: Literal["episodes", "rewards", "group rewards", "gains", "observations"]
    step: int
    # For observations: the value that went furthest, and the sensor's largest size at first and now.
    sensor: str = ""
    index: int = 0
    before: float = 0
    now: float = 0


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
    # As `reward_auc`, for the moment of a penalty.
    penalty_auc: float | None = None
    instant: InstantEpisodes | None = None
    changes: list[GameChange] = field(default_factory=list)
    # Of all episodes since the last full sample.
    tally: Tally | None = None

    @property
    def shapes(self) -> Shapes:
        branches = tuple(len(action.shares) for action in self.actions if action.kind == "discrete")
        sensors = {sensor.name: tuple(sensor.shape) for sensor in self.sensors}
        return Shapes(sensors, len(self.actions) - len(branches), branches)

    @property
    def capacity(self) -> int:
        """How many decisions a full sample of this game holds."""
        return capacity_for(sum(PICTURE_WIDTH if sensor.is_camera else sensor.size for sensor in self.sensors))

    @property
    def episodes(self) -> int:
        return sum(ending.count for ending in self.endings)

    @property
    def mean_length(self) -> float:
        """Of episodes, in decisions. Infinite if none has ended."""
        return sum(each.length * each.count for each in self.endings) / self.episodes if self.episodes else math.inf

    @property
    def is_exploring(self) -> bool:
        """Whether any action still varies. A policy that has frozen can make a good game look broken."""
        return any(
            action.std > LEAST_SPREAD if action.kind == "continuous" else max(action.shares, default=1) < MOST_SHARE
            for action in self.actions
        )

    def ending(self, kind: str) -> Ending | None:
        return next((ending for ending in self.endings if ending.kind == kind), None)


def parse_inspection(text: str) -> Inspection | None:
    """None if it is damaged, or of a later format."""
    try:
        stored = json.loads(text)
    except (ValueError, RecursionError):
        return None
    if not (isinstance(stored, dict) and stored.get("format") == FORMAT and (read := parse_record(Inspection, stored))):
        return None
    return replace(read, sensors=[sensor.newest_frame() for sensor in read.sensors])

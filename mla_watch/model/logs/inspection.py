"""What the inspection hook measured of the game, as it stands in the event file. `in_trainer/inspection` writes it."""

import math
import re
from dataclasses import dataclass, field
from typing import Literal

from mla_watch.model.project.matching import Shapes

from .tally import Tally

# How Unity names a sensor that it stacks.
STACK_NAME = re.compile(r"StackingSensor_size([1-9]\d{0,3})_")
# A continuous action is still being tried while it has this spread.
LEAST_SPREAD = 0.05
# A discrete action is still being tried while no choice has this share.
MOST_SHARE = 0.95


@dataclass(frozen=True)
class Rays:
    """What a ray sensor saw. `hits` is over all rays and decisions, and `tagged` has those of each Detectable Tag."""

    count: int
    hits: int
    tagged: list[int]


@dataclass(frozen=True)
class Sensor:
    """What one sensor sent in the sample.

    The lists have a figure for each value of the newest frame; old records have at most 1,024. A picture has one.
    """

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
        """How many frames the sensor stacks: the values of that many decisions, one after the other."""
        frames = self._frames_in_name
        if len(self.shape) == 1 and self.shape[0] % frames == 0:
            return frames
        return 1

    @property
    def size(self) -> int:
        """How many values one frame has."""
        return math.prod(self.shape) // self.stacked

    @property
    def kind(self) -> Literal["vector", "rays", "buffer", "camera", "grid"]:
        if self.is_camera:
            return "grid" if self._is_grid else "camera"
        if self.rays:
            return "rays"
        return "vector" if len(self.shape) == 1 else "buffer"

    @property
    def _is_grid(self) -> bool:
        # Unity ends a grid's name so. A camera is grey or has three colours, in each frame of its stack.
        camera_depths = (self._frames_in_name, 3 * self._frames_in_name)
        has_colours = self.shape[0] in camera_depths or self.shape[-1] in camera_depths
        return self.name.endswith("-OneHot") or not has_colours

    @property
    def _frames_in_name(self) -> int:
        """The stack size that Unity put in the sensor's name, or 1 if there is none."""
        match = STACK_NAME.match(self.name)
        return int(match[1]) if match else 1


@dataclass(frozen=True)
class Action:
    """How one continuous action, or one discrete branch, was used in the sample."""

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

    @property
    def varies(self) -> bool:
        """Whether the policy still tries different values of it."""
        if self.kind == "continuous":
            return self.std > LEAST_SPREAD
        return max(self.shares, default=1) < MOST_SHARE


@dataclass(frozen=True)
class EndingCount:
    """How many episodes ended one way: by Max Step, or by the game with a better, worse or usual last reward."""

    kind: Literal["max step", "reward", "penalty", "plain"]
    count: int
    # Means. `length` is in decisions.
    reward: float
    length: float
    last_reward: float


@dataclass(frozen=True)
class Rewards:
    """The rewards of single decisions, group reward included."""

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
        """Whether all are the same, but for the part of a step's cost with which an episode begins or ends."""
        slack = abs(self.usual) / 1000
        is_within_a_step = min(0, self.usual) - slack <= self.low and self.high <= max(0, self.usual) + slack
        return self.low == self.high or (is_within_a_step and not self.varied)


@dataclass(frozen=True)
class InstantEpisodes:
    """The episodes that the game ended after one decision, and the least and most that they earned."""

    count: int
    low: float
    high: float


@dataclass(frozen=True)
class GameChange:
    """A change in the game at `step`: episodes or rewards stopped, or observations began to run away.

    `gains` are rewards above 0.
    """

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
    """What a sample of decisions showed of the game, at one step of a run."""

    step: int
    # How many decisions the sample holds.
    decisions: int
    sensors: list[Sensor]
    actions: list[Action]
    rewards: Rewards
    endings: list[EndingCount]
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
        """The sizes of its sensors and actions, by which the project's agent is recognised."""
        branches = tuple(len(action.shares) for action in self.actions if action.kind == "discrete")
        sensors = {sensor.name: tuple(sensor.shape) for sensor in self.sensors}
        return Shapes(sensors, len(self.actions) - len(branches), branches)

    @property
    def episodes(self) -> int:
        return sum(ending.count for ending in self.endings)

    @property
    def mean_length(self) -> float:
        """The mean length of an episode, in decisions. Infinite if none has ended."""
        if not self.episodes:
            return math.inf
        return sum(ending.length * ending.count for ending in self.endings) / self.episodes

    @property
    def is_exploring(self) -> bool:
        """Whether any action still varies. A policy that has frozen can make a good game look broken."""
        return any(action.varies for action in self.actions)

    def ending(self, kind: str) -> EndingCount | None:
        """The count of this kind of ending. None if no episode ended so."""
        return next((ending for ending in self.endings if ending.kind == kind), None)

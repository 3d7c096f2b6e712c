"""What was read of a project, as plain data that a launch can store. Paths start at the project's root."""

from dataclasses import dataclass, field
from typing import Literal

from mla_watch.model.finding import Subject
from mla_watch.model.location import Location
from mla_watch.model.words import Words, quoted

ActionKind = Literal["continuous", "discrete"]
BehaviorType = Literal["Default", "Heuristic Only", "Inference Only"]


@dataclass(frozen=True)
class Observation:
    expression: str
    location: Location


@dataclass(frozen=True)
class Observations:
    """What `CollectObservations` adds. Where the count is unknown, the leading values may still be known."""

    known: tuple[Observation, ...] = ()
    count: int | None = None
    # Of the method, or of the statement at which counting ended. None if the class has no such method.
    location: Location | None = None


@dataclass(frozen=True)
class ActionRead:
    kind: ActionKind
    index: int
    # What it is read into. Empty if it is used on the spot.
    name: str
    location: Location
    # Whether it is read whatever the settings and the game's state.
    is_always: bool = False
    # False if it goes into a variable that nothing uses.
    is_used: bool = True


@dataclass(frozen=True)
class Actions:
    """What `OnActionReceived` reads. Only where that `is_complete` is any other action surely unread."""

    reads: tuple[ActionRead, ...] = ()
    is_complete: bool = False
    location: Location | None = None

    def read_of(self, kind: ActionKind, index: int) -> ActionRead | None:
        """The most telling one."""
        reads = (read for read in self.reads if (read.kind, read.index) == (kind, index))
        return max(reads, key=lambda read: (read.is_used, bool(read.name)), default=None)


@dataclass(frozen=True)
class RaySensor:
    name: str
    tags: tuple[str, ...]
    rays_per_direction: int
    max_degrees: float
    stacks: int
    is_alternating: bool
    # Of its Detectable Tags.
    location: Location

    @property
    def size(self) -> int:
        """Of one frame. Each ray has a flag for each tag, a flag for no hit, and the hit's distance."""
        return (len(self.tags) + 2) * (2 * self.rays_per_direction + 1)

    @property
    def angles(self) -> list[float]:
        """In the order that they are sent, in degrees to the left of straight ahead."""
        turns = range(-self.rays_per_direction, self.rays_per_direction + 1)
        step = self.max_degrees / max(1, self.rays_per_direction)
        return [turn * step for turn in (sorted(turns, key=abs) if self.is_alternating else turns)]


@dataclass(frozen=True)
class Behavior:
    """Behavior Parameters, and what else on the object decides what the trainer is sent."""

    name: str
    type: BehaviorType
    space_size: int
    stacked: int
    continuous: int
    branches: tuple[int, ...]
    max_step: int
    # None with no Decision Requester.
    decision_period: int | None
    rays: tuple[RaySensor, ...]
    # Cameras, grids and the like, whose shapes are not read.
    has_other_sensors: bool
    has_actuators: bool
    # The Decision Requester drives only the first Agent on its object.
    has_agent_before: bool
    # Take Actions Between Decisions.
    repeats_actions: bool = True

    @property
    def actions(self) -> list[tuple[ActionKind, int]]:
        """Continuous ones first, as the trainer has them."""
        counts: dict[ActionKind, int] = {"continuous": self.continuous, "discrete": len(self.branches)}
        return [(kind, index) for kind, count in counts.items() for index in range(count)]


@dataclass(frozen=True)
class AgentWarning:
    rule: str
    message: str
    fix: str
    subject: Subject | None
    location: Location | None
    # `message` as it may be shared. Earlier releases stored none.
    without_source: str | None = None

    @property
    def words(self) -> Words:
        if self.without_source is not None:
            return quoted(self.message, stand_in=self.without_source)
        where = f" at {self.location}" if self.location else ""
        return quoted(self.message, stand_in=f"`mla-watch lint` found this{where}.")


@dataclass(frozen=True)
class Linted:
    """What `lint` makes of one agent. Only a launch fills it in."""

    # Those that stay open on a run of this agent.
    warnings: tuple[AgentWarning, ...] = ()
    # The actions that surely do nothing.
    unread: tuple[tuple[ActionKind, int], ...] = ()
    undefined_ray_tags: tuple[str, ...] = ()
    # To follow advice that changes its shapes: a sentence on its recordings with a leading space, or nothing.
    stale: str = ""


@dataclass(frozen=True)
class RewardLine:
    """A call that gives a reward, or one that ends an episode with none. Its line is the one that has the amount."""

    # After its tag, or its method.
    name: str
    location: Location
    call: Literal["AddReward", "SetReward", "AddGroupReward", "SetGroupReward", "EndEpisode"]
    # None if it is computed.
    value: float | None
    # `step` is every physics step, `steps` those in which a condition holds, and `frames` likewise for `Update`.
    timing: Literal["step", "steps", "frames", "event"]
    ends_episode: bool
    # The class of the agent that gets it. Empty if it may be any.
    agent: str = ""
    # The Inspector's field that holds the amount, if one does.
    field: str = ""
    # Whether `OnActionReceived` or `CollectObservations` leads to it, which may run only once for each decision.
    is_in_action: bool = False
    # An earlier reward of the same call that this `SetReward` always replaces.
    wipes: Location | None = None
    # Whether `GetCumulativeReward` adds to the amount.
    has_total: bool = False
    # What `field` holds, which has the other sign in `AddReward(-field)`.
    field_value: float | None = None


@dataclass(frozen=True)
class Agent:
    """The objects of one scene that have one class and the same settings. With no `behavior`, no object has it."""

    class_name: str
    location: Location
    observations: Observations
    actions: Actions
    # Its own script and those of its base classes.
    scripts: tuple[str, ...] = ()
    behavior: Behavior | None = None
    # A prefab, where no scene places the agent.
    scene: str | None = None
    is_in_use: bool = False
    object_name: str = ""
    copies: int = 0
    teams: tuple[int, ...] = ()
    # Where `name`, `type`, `space_size`, `actions` and `agent` are saved.
    places: dict[str, Location] = field(default_factory=dict)
    # Which of `name`, `type`, `space_size`, `actions`, `max_step`, `rays`, `team` and `decisions` a script sets.
    set_by_code: tuple[str, ...] = ()
    # The numbers and flags that the Inspector shows for its script, on the first of the objects.
    fields: dict[str, str] = field(default_factory=dict)
    linted: Linted = Linted()
    # Of its own scripts, and of others in its scene.
    rewards: tuple[RewardLine, ...] = ()


@dataclass(frozen=True)
class TagUse:
    tag: str
    location: Location


@dataclass(frozen=True)
class FrameCall:
    """A reward or a force that comes with every rendered frame."""

    kind: Literal["reward", "force"]
    method: str
    location: Location
    is_always: bool


@dataclass(frozen=True)
class Script:
    """An agent's class, or another that gives rewards or ends episodes, in one scene."""

    class_name: str
    paths: tuple[str, ...]
    scene: str | None
    is_in_use: bool
    tags: tuple[TagUse, ...]
    frame_calls: tuple[FrameCall, ...]
    has_groups: bool
    rewards: tuple[RewardLine, ...] = ()


@dataclass(frozen=True)
class Project:
    root: str
    agents: tuple[Agent, ...]
    scripts: tuple[Script, ...]
    # Those that are defined. None if that could not be read.
    tags: tuple[str, ...] | None
    # Of the ML-Agents package, as the manifest has it.
    package_version: str | None
    # The files that could not be read, each with the reason.
    unread: dict[str, str]
    recordings: tuple[str, ...] = ()

    @property
    def may_have_unread_agents(self) -> bool:
        return any(path.lower().endswith((".unity", ".prefab")) for path in self.unread)

    @property
    def agents_in_use(self) -> list[Agent]:
        return [agent for agent in self.agents if agent.is_in_use]

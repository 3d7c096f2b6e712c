"""What the experiments of a playtest showed of one behavior, as facts for the rules."""

from collections.abc import Sequence
from dataclasses import dataclass

from mla_watch.measures.breakdown import Breakdown
from mla_watch.model.logs.inspection import Inspection
from mla_watch.model.playtest import AtTimeScale, TriedAction
from mla_watch.model.project.facts import ActionKind, FrameCall
from mla_watch.model.project.running import Names


@dataclass(frozen=True)
class ActionTrial:
    """The result of the experiment in which one action was held while the others were random."""

    kind: ActionKind
    index: int
    result: TriedAction
    # Those after each agent's first episodes.
    later_tries: int
    names: Names


@dataclass(frozen=True)
class TimeScaleTrial:
    """The result of the experiment that gives the same actions at time scale 1, and at that of training."""

    result: AtTimeScale
    names: Names
    # Of random play. They tell which sensors are rays.
    inspections: Sequence[Inspection]
    # What the project's scripts do once a frame, which may be why the time scale matters.
    frame_calls: Sequence[FrameCall]


@dataclass(frozen=True)
class Baseline:
    """What random play, or doing nothing, earns."""

    decisions: int
    reward_per_decision: float
    # Of whole episodes.
    breakdown: Breakdown | None
    # None if too few episodes ended to stand for the rest.
    reward_per_episode: float | None
    # With each agent's first episode, which may be part of one: good for counting endings, and not for their returns.
    all_endings: Breakdown | None = None


@dataclass(frozen=True)
class Baselines:
    """What random play earns, and what an agent that does nothing earns. Either is None if it was not tried."""

    random: Baseline | None
    idle: Baseline | None

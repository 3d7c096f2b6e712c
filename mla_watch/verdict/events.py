"""What the monitor reports of one behavior."""

from dataclasses import dataclass

from mla_watch.measures.curricula import CurriculumState
from mla_watch.model.events import Event
from mla_watch.model.finding import Alert


@dataclass(frozen=True, kw_only=True)
class BehaviorEvent(Event):
    """Something that happened to one behavior. Whoever follows the run fills in these fields."""

    run_id: str = ""
    behavior: str = ""
    # Training is over, and the trainer is only saving.
    is_at_end: bool = False


@dataclass(frozen=True)
class Fired(BehaviorEvent):
    """An alert has opened."""

    alert: Alert
    # A quiet suspect, without --strict.
    is_hidden: bool = False
    # The behavior is judged with --strict, so notes are printed too.
    is_strict: bool = False


@dataclass(frozen=True)
class Resolved(BehaviorEvent):
    """An alert is over."""

    alert: Alert


@dataclass(frozen=True)
class LessonChanged(BehaviorEvent):
    """A curriculum has left the lesson `previous`."""

    curriculum: CurriculumState
    previous: int


@dataclass(frozen=True)
class Rewound(BehaviorEvent):
    """Steps went back to `step`, as after a resume from an older checkpoint."""

    step: int
    abandoned_step: int


@dataclass(frozen=True)
class RuleFailed(BehaviorEvent):
    """A rule has crashed, and is off for this run."""

    rule: str
    error: str
    # The traceback, and after it is logged, a sentence on where.
    details: str

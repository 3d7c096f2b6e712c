"""What the monitor reports of one behavior."""

from dataclasses import dataclass

from mla_watch.measures.behavior_curves import CurriculumState
from mla_watch.model.events import Event
from mla_watch.model.finding import Alert


@dataclass(frozen=True, kw_only=True)
class BehaviorEvent(Event):
    """Whoever follows the run fills these in."""

    run_id: str = ""
    behavior: str = ""
    # Training is over, and the trainer is only saving.
    is_at_end: bool = False


@dataclass(frozen=True)
class Fired(BehaviorEvent):
    alert: Alert
    # A quiet suspect, without --strict.
    is_hidden: bool = False


@dataclass(frozen=True)
class Resolved(BehaviorEvent):
    alert: Alert


@dataclass(frozen=True)
class LessonChanged(BehaviorEvent):
    curriculum: CurriculumState
    previous: int


@dataclass(frozen=True)
class Rewound(BehaviorEvent):
    step: int
    abandoned_step: int


@dataclass(frozen=True)
class RuleFailed(BehaviorEvent):
    rule: str
    error: str
    # The traceback, and after it is logged, a sentence on where.
    details: str

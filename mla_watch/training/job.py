"""What the supervisor is asked to do, what it reports on the way, and how it ends."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from mla_watch.diagnosis.status import Status
from mla_watch.settings.lint.problem import Problem
from mla_watch.settings.preferences import Options
from mla_watch.watching.diagnose import Diagnosis
from mla_watch.watching.follow import Notice, RunWatch

from .output import TrainerLine
from .plan import Plan
from .practice_run import Practice
from .trainer import Trainer


@dataclass(frozen=True)
class Job:
    trainer: Trainer
    plan: Plan
    options: Options = field(default_factory=Options)
    practice: Practice | None = None
    problems: tuple[Problem, ...] = ()
    # The config was changed in memory, so the trainer gets a copy of it.
    config_is_derived: bool = False
    config_is_utf8: bool = True


@dataclass(frozen=True)
class Message:
    text: str
    # The user should act on it, or at least know.
    is_urgent: bool = False


@dataclass(frozen=True)
class Snapshot:
    run_id: str
    state: str
    statuses: tuple[Status, ...] = ()

    @classmethod
    def of(cls, watch: RunWatch, state: str) -> "Snapshot":
        return cls(watch.run.run_id, state, tuple(behavior.status for behavior in watch.behaviors))


Update = Message | TrainerLine | Notice | Snapshot
# Must return at once.
Listener = Callable[[Update], None]
Ending = Literal["finished", "interrupted", "stopped", "failed"]


@dataclass(frozen=True)
class Failure:
    cause: str
    fix: str
    evidence: tuple[str, ...] = ()


@dataclass(frozen=True)
class Result:
    run_id: str
    ending: Ending
    exit_code: int
    seconds: float
    log: Path
    # Who or what asked for the stop.
    reason: str | None = None
    models: tuple[Path, ...] = ()
    diagnosis: Diagnosis | None = None
    failure: Failure | None = None
    run_id_is_free: bool = False

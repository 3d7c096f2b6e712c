"""What the supervisor is asked to do, what it reports on the way, and how it ends."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from mla_watch.diagnosis.snapshot import BehaviorSnapshot
from mla_watch.failure import Failure
from mla_watch.install.trainer import Trainer
from mla_watch.settings.lint.problem import Problem
from mla_watch.settings.watch_config import WatchConfig
from mla_watch.watching.diagnose import Diagnosis
from mla_watch.watching.follow import Notice, RunWatch
from mla_watch.wording import duration, plural

from .checkpoints.best_model import BestModel
from .early_stopping import StopConditions
from .practice import Practice
from .process.output import TrainerLine
from .run_options import RunOptions


@dataclass(frozen=True)
class Job:
    trainer: Trainer
    options: RunOptions
    watch_config: WatchConfig = field(default_factory=WatchConfig)
    practice: Practice | None = None
    problems: tuple[Problem, ...] = ()
    config_is_utf8: bool = True
    stop_conditions: StopConditions = field(default_factory=StopConditions)
    restarts: int = 0
    # A trial is run again elsewhere if its watcher is lost, so its trainer must not go on alone.
    ends_with_watcher: bool = False
    # As the user typed it, to suggest commands from.
    typed: RunOptions | None = None


@dataclass(frozen=True)
class Message:
    text: str
    # The user should act on it, or at least know.
    is_urgent: bool = False


@dataclass(frozen=True)
class RunSnapshot:
    run_id: str
    state: str
    statuses: tuple[BehaviorSnapshot, ...] = ()

    @classmethod
    def of(cls, watch: RunWatch, state: str) -> "RunSnapshot":
        return cls(watch.run.run_id, state, tuple(behavior.status for behavior in watch.behaviors))


Update = Message | TrainerLine | Notice | RunSnapshot
# Must return at once.
Listener = Callable[[Update], None]
Ending = Literal["finished", "interrupted", "stopped", "failed"]


@dataclass(frozen=True)
class Result:
    run_id: str
    ending: Ending
    exit_code: int
    log: Path
    # Who or what asked for the stop.
    reason: str | None = None
    models: tuple[Path, ...] = ()
    best_models: tuple[BestModel, ...] = ()
    diagnosis: Diagnosis | None = None
    failure: Failure | None = None
    run_id_is_free: bool = False
    seconds: float = 0
    restarts: int = 0
    command_from_best: tuple[str, ...] = ()

    @property
    def sentence(self) -> str:
        verb = self.ending if self.ending in ("finished", "failed") else f"was {self.ending}"
        reason = f" by {self.reason}," if self.reason and self.ending in ("interrupted", "stopped") else ""
        restarts = f" and {plural(self.restarts, 'restart')}" if self.restarts else ""
        code = f" (exit code {self.exit_code})" if self.ending == "failed" else ""
        return f"Run {self.run_id} {verb}{reason} after {duration(self.seconds)}{restarts}{code}."

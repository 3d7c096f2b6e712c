"""How a training ended."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from mla_watch.launch.train.checkpoints.best_model import BestModel
from mla_watch.model.failure import Failure
from mla_watch.model.wording import duration, plural
from mla_watch.runs.diagnose import Diagnosis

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
    # Trained by a launch that ended before its first summary or checkpoint.
    unsaved_steps: int = 0
    # Final models from before this launch, which it left as they were.
    earlier_models: tuple[Path, ...] = ()

    @property
    def sentence(self) -> str:
        verb = self.ending if self.ending in ("finished", "failed") else f"was {self.ending}"
        reason = f" by {self.reason}," if self.reason and self.ending in ("interrupted", "stopped") else ""
        restarts = f" and {plural(self.restarts, 'restart')}" if self.restarts else ""
        code = f" (exit code {self.exit_code})" if self.ending == "failed" else ""
        return f"Run {self.run_id} {verb}{reason} after {duration(self.seconds)}{restarts}{code}."

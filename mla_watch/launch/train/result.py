"""How a training ended."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from mla_watch.launch.train.checkpoints.best_model import BestModel
from mla_watch.model.failure import Failure
from mla_watch.model.wording import duration, plural
from mla_watch.runs.diagnose import Diagnosis

# `interrupted` is by a person or a signal, and `stopped` is by a condition such as --max-time.
LaunchEnding = Literal["finished", "interrupted", "stopped", "failed"]


@dataclass(frozen=True)
class Result:
    """What a launch of `train` came to, and what it left on disk."""

    run_id: str
    ending: LaunchEnding
    exit_code: int
    # The trainer's full output.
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
        """How it ended, as the journal stores it."""
        how_long = duration(self.seconds)
        if self.restarts:
            how_long += f" and {plural(self.restarts, 'restart')}"
        if self.ending == "finished":
            return f"Run {self.run_id} finished after {how_long}."
        if self.ending == "failed":
            return f"Run {self.run_id} failed after {how_long} (exit code {self.exit_code})."
        if self.reason:
            return f"Run {self.run_id} was {self.ending} by {self.reason}, after {how_long}."
        return f"Run {self.run_id} was {self.ending} after {how_long}."

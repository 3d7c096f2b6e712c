"""Why a trainer failed, or will."""

from dataclasses import dataclass, replace

RESUME = "Go on with --resume."


@dataclass(frozen=True)
class Failure:
    """Why a launch failed, and what to do about it."""

    cause: str
    # Holds wherever the game was played: in `playtest` and `evaluate` too, and where nothing was trained.
    fix: str
    # Lines from the trainer's or the game's own log.
    evidence: tuple[str, ...] = ()
    # Whether the same command may well work a second time.
    is_passing: bool = False
    # More advice, which holds only once training has begun, such as on `buffer_size`.
    training_fix: str = ""
    # More advice, which holds only where there is a checkpoint to go on from.
    resume_fix: str = ""

    def after_training(self, has_trained: bool, can_resume: bool) -> "Failure":
        """A copy whose `fix` also has the advice on training and on resuming, where that holds for this launch."""
        fix = self.fix
        if self.training_fix and (has_trained or can_resume):
            fix = fix + " " + self.training_fix
        if self.resume_fix and can_resume:
            fix = fix + " " + self.resume_fix
        return replace(self, fix=fix, training_fix="", resume_fix="")

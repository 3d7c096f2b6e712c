"""How far a launch has come between summaries, as the `heartbeat` hook writes it."""

from dataclasses import dataclass
from pathlib import Path

from mla_watch.system.stored import read_record

from .launch import OWN_FOLDER

FILE_NAME, PARTIAL_NAME = "heartbeat.json", ".heartbeat.json.part"
# No true count or time is as large.
LIMIT = 1e15


@dataclass(frozen=True)
class Beat:
    """One behavior in one launch. `log` is its event file, which shows whether a later launch has come since."""

    log: str
    first_step: int
    step: int
    # The trainer counts decisions as steps only once their trajectory is complete.
    decisions: int
    episodes: int
    # The times of the first and the latest decision.
    began_at: float
    moved_at: float

    @property
    def steps_per_second(self) -> float | None:
        steps, seconds = self.step - self.first_step, self.moved_at - self.began_at
        return steps / seconds if steps > 0 and seconds > 0 else None


@dataclass(frozen=True)
class Heartbeat:
    """`time` goes on while the trainer lives, even if the game is silent."""

    time: float
    behaviors: dict[str, Beat]


def read_heartbeat(run: Path) -> Heartbeat | None:
    """None if it is missing or damaged."""
    if not (found := read_record(Heartbeat, run / OWN_FOLDER / FILE_NAME)):
        return None
    numbers = [
        value for beat in found.behaviors.values() for value in vars(beat).values() if not isinstance(value, str)
    ]
    return found if all(0 <= value < LIMIT for value in (found.time, *numbers)) else None


def hook_setting(run: Path) -> dict[str, str]:
    own = run.absolute() / OWN_FOLDER
    return {"file": str(own / FILE_NAME), "partial": str(own / PARTIAL_NAME)}

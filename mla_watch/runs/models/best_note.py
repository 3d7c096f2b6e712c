"""Where the best model is kept, and `best.json`, which says how good it was."""

from dataclasses import asdict, dataclass
from pathlib import Path

from mla_watch.runs.records.launch import OWN_FOLDER
from mla_watch.system.files import write_json
from mla_watch.system.stored import FORMAT, read_record

NOTE_FILE = "best.json"


@dataclass(frozen=True)
class BestNote:
    step: int
    lesson: int
    metric: str
    score: float
    # When it was judged. The first release did not say.
    time: float | None = None


def best_folder(run: Path) -> Path:
    """It has a folder for each behavior, as a run has, so that `--initialize-from` takes it."""
    return run / OWN_FOLDER / "best"


def read_note(folder: Path) -> BestNote | None:
    return read_record(BestNote, folder / NOTE_FILE)


def write_note(folder: Path, note: BestNote) -> None:
    write_json(folder / NOTE_FILE, {"format": FORMAT, **asdict(note)})

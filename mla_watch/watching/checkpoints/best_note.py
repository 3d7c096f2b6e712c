"""`best.json`, which says how good the best model was."""

from dataclasses import asdict, dataclass
from pathlib import Path

from mla_watch.files import write_json
from mla_watch.settings.stored import FORMAT, read_record

BEST_FOLDER, NOTE_FILE = "best", "best.json"


@dataclass(frozen=True)
class BestNote:
    step: int
    lesson: int
    metric: str
    score: float
    # When it was judged. The first release did not say.
    time: float | None = None


def read_note(folder: Path) -> BestNote | None:
    return read_record(BestNote, folder / NOTE_FILE)


def write_note(folder: Path, note: BestNote) -> None:
    write_json(folder / NOTE_FILE, {"format": FORMAT, **asdict(note)})

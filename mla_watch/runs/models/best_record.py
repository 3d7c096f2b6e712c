"""Where the best model is kept, and `best.json`, which says how good it was."""

from dataclasses import asdict, dataclass
from pathlib import Path

from mla_watch.runs.records.launch import OWN_FOLDER
from mla_watch.system.files import write_json
from mla_watch.system.stored import FORMAT, read_record

RECORD_FILE = "best.json"


@dataclass(frozen=True)
class BestRecord:
    """What `best.json` holds: the merit of the best model."""

    step: int
    lesson: int
    metric: str
    score: float
    # When it was judged. The first release did not say.
    time: float | None = None


def best_folder(run: Path) -> Path:
    """Where the best models are. It has a folder for each behavior, as a run has, for `--initialize-from`."""
    return run / OWN_FOLDER / "best"


def read_best_record(folder: Path) -> BestRecord | None:
    return read_record(BestRecord, folder / RECORD_FILE)


def write_best_record(folder: Path, record: BestRecord) -> None:
    write_json(folder / RECORD_FILE, {"format": FORMAT, **asdict(record)})

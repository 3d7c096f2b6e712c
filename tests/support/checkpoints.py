"""Checkpoints in the run `r`, laid out as the trainer leaves them."""

import io
import json
import os
import random
import zipfile
from pathlib import Path

from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.runs.diagnose import replay
from mla_watch.runs.layout import discover

RUN = Path("results/r")
LATEST = RUN / "Seeker/checkpoint.pt"
STATUS = RUN / "run_logs/training_status.json"
BEFORE_THE_RUN = 1.6e9
DURING_THE_RUN = 1.8e9


def checkpoint(step, torn=False, old=False, listed=False, behavior="Seeker"):
    """Writes one, as the trainer would. An `old` one is of a run that --force replaced, whose status file lists it."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("archive/data.pkl", f"weights at {step}")
    model = b"\x3a\x08" + f"{step:8}".encode()
    files = {
        f"{behavior}-{step}.pt": buffer.getvalue(),
        LATEST.name: buffer.getvalue(),
        f"{behavior}-{step}.onnx": model,
    }
    for name, data in files.items():
        (RUN / behavior / name).write_bytes(data[:-5] if torn else data)
    if old or listed:
        status = json.loads(STATUS.read_text()) if STATUS.exists() else {"metadata": {}, "size": {"lesson_num": 0}}
        paths = [str(RUN / f"Seeker/Seeker-{step}.{suffix}") for suffix in ("onnx", "pt")]
        entry = {"steps": step, "file_path": paths[0], "auxillary_file_paths": paths[1:]}
        entry["creation_time"] = BEFORE_THE_RUN if old else DURING_THE_RUN
        status.setdefault("Seeker", {"checkpoints": []})["checkpoints"].append(entry)
        STATUS.write_text(json.dumps(status))


def scramble_times(seed):
    """As unzipping in another time zone, or copying, does."""
    rng = random.Random(seed)
    for path in sorted(RUN.rglob("*")):
        os.utime(path, (rng.uniform(1e9, 1.6e9),) * 2)


def watched():
    return replay(discover(RUN)[0], WatchConfig())

"""Trains the runs in tests/fixtures/runs anew, on the practice game. Give names to train only those."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

FIXTURES = Path(__file__).resolve().parents[1] / "tests/fixtures"
CANNOT_LEARN = "--set=learning_rate=1e-12"
RUNS = {
    "sudden-noise": ["--practice-fault=sudden-noise@16000", "--set=max_steps=26000"],
    "high-learning-rate": ["--practice-fault=high-learning-rate", "--set=max_steps=20000"],
    "hard-lesson": ["--practice-fault=hard-lesson", "--set=max_steps=30000"],
    "sac": [FIXTURES / "sac.yaml"],
    "teams-cannot-learn": ["--practice-variant=teams", CANNOT_LEARN],
    "rivals-cannot-learn": ["--practice-variant=rivals", CANNOT_LEARN],
    "teams": ["--practice-variant=teams"],
    "group": ["--practice-variant=group"],
}
KEPT = ("configuration.yaml", "*/events.*", "mla_watch/launch-*.json", "mla_watch/journal.jsonl")


def record(name, arguments, target):
    """Leaves in `target` what `check` reads of the run, with nothing that names this computer."""
    with tempfile.TemporaryDirectory() as scratch:
        # A copy, as the path of a config is stored with the run.
        arguments = [Path(shutil.copy(each, scratch)).name if isinstance(each, Path) else each for each in arguments]
        command = [sys.executable, "-m", "mla_watch", "train", *arguments, "--practice", f"--run-id={name}", "--seed=1"]
        subprocess.run(command, cwd=scratch, check=True)
        run, private = Path(scratch, "summaries", name), (Path(scratch).name, str(Path.home()), sys.prefix)
        for path in (path for pattern in KEPT for path in run.glob(pattern)):
            data = path.read_bytes()
            if found := [text for text in private if text.encode() in data]:
                sys.exit(f"{path.name} of {name} names {found[0]}, so it is not kept.")
            # After its time, the name of an event file has the host.
            copy = target / path.relative_to(run).with_name(re.sub(r"(tfevents\.\d+).*", r"\1.host", path.name))
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(data)


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - RUNS.keys():
        sys.exit(f"There is no run {unknown.pop()!r}. Choose from {', '.join(RUNS)}.")
    for name in sys.argv[1:] or RUNS:
        with tempfile.TemporaryDirectory() as kept:
            record(name, RUNS[name], Path(kept))
            shutil.make_archive(FIXTURES / "runs" / name, "zip", kept)

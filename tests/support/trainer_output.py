"""What a trainer prints, for faults that need no trainer or that the real one cannot be made to show."""

import json
import sys
from pathlib import Path

from mla_watch.in_trainer.hooks.facts import FACT_PREFIX
from mla_watch.launch.process.output import TrainerOutput

CONNECTED = "[INFO] Connected to Unity environment\n[INFO] Connected new brain: Car?team=0\n"
TIMED_OUT = "UnityTimeOutException: The Unity environment took too long to respond.\n"


def output_of(printed):
    """A `TrainerOutput` that has read this."""
    path = Path("printed.txt")
    path.write_text(printed, encoding="utf-8")
    output = TrainerOutput(path)
    output.read(to_the_end=True)
    return output


def fact(kind, **details):
    """A hook's line."""
    return FACT_PREFIX + json.dumps({"kind": kind, **details}) + "\n"


def traceback(line):
    return f"Traceback (most recent call last):\n  File 'x', line 1, in y\n{line}\n"


def script_trainer(code, python=sys.executable):
    """The path of a `mlagents-learn` that runs this code, to give to --trainer."""
    script = Path("mlagents-learn").absolute()
    script.write_text(f"#!{python}\n{code}\n")
    script.chmod(0o755)
    return script

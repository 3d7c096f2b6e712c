"""Runs the practice game without putting the watcher's own packages on the trainer's path."""

import importlib.util
import runpy
import sys
from pathlib import Path

PACKAGE = "mla_watch_practice"

if __name__ == "__main__":
    spec = importlib.util.spec_from_file_location(PACKAGE, Path(__file__).parents[2] / "practice/__init__.py")
    assert spec is not None
    sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
    runpy.run_module(PACKAGE, run_name="__main__")

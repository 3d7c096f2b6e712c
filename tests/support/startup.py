"""Code that every Python of a session runs first, to show a moment in the trainer or the game, or to draw it out."""

import os
import sys
from pathlib import Path

FROZEN = """
import sys, time

def sleep(seconds, plain=time.sleep):
    if sys._getframe(1).f_code.co_filename.endswith("game.py"):
        open(FOLDER + "/frozen", "w").close()
    plain(seconds)

time.sleep = sleep
"""
SLOW_UPDATE = """
import sys, threading, time

def slow_down():
    while not hasattr(sys.modules.get("torch.optim"), "Adam"):
        time.sleep(0.05)
    adam = sys.modules["torch.optim"].Adam
    plain, delays = adam.zero_grad, [SECONDS]
    adam.zero_grad = lambda *given, **named: time.sleep(delays.pop() if delays else 0) or plain(*given, **named)

threading.Thread(target=slow_down, daemon=True).start()
"""
BROKEN_QUANTILE = """
import sys

if sys.prefix != WATCHER:
    import numpy

    numpy.quantile = None
"""


def _environment(code, **names):
    folder = Path("startup").resolve()
    folder.mkdir()
    values = "".join(f"{name} = {value!r}\n" for name, value in names.items())
    (folder / "sitecustomize.py").write_text(values + code, encoding="utf-8")
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))}


def shows_freeze():
    """An environment in which the practice game makes the file `frozen` once it hangs."""
    return _environment(FROZEN, FOLDER=str(Path.cwd()))


def slow_update(seconds):
    """An environment in which the trainer's first update takes at least this long, on any computer."""
    return _environment(SLOW_UPDATE, SECONDS=seconds)


def broken_numpy_quantile():
    """An environment in which the trainer lacks a function that only inspection uses."""
    return _environment(BROKEN_QUANTILE, WATCHER=sys.prefix)

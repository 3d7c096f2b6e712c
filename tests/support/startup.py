"""Code that every Python of a session runs first, to show a moment in the trainer or the game, or to draw it out."""

import os
import sys
from pathlib import Path

QUICK_START = Path(__file__).with_name("quick_start")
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
BROKEN_FUNCTION = """
import sys

if sys.prefix != WATCHER:
    import numpy

    numpy.nan_to_num = None
"""


def first_on_path(folder):
    """A value for PYTHONPATH."""
    return os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))


def plain_start():
    """An environment in which Python starts as it does for a user."""
    folders = os.environ["PYTHONPATH"].split(os.pathsep)
    return {"PYTHONPATH": os.pathsep.join(folder for folder in folders if folder != str(QUICK_START))}


def _environment(code, **names):
    folder = Path("startup").resolve()
    folder.mkdir()
    # Python runs only the first `sitecustomize` that it finds.
    quick_start = (QUICK_START / "sitecustomize.py").read_text(encoding="utf-8")
    values = "".join(f"{name} = {value!r}\n" for name, value in names.items())
    (folder / "sitecustomize.py").write_text(quick_start + values + code, encoding="utf-8")
    return {"PYTHONPATH": first_on_path(folder)}


def shows_freeze():
    """An environment in which the practice game makes the file `frozen` once it hangs."""
    return _environment(FROZEN, FOLDER=str(Path.cwd()))


def slow_update(seconds):
    """An environment in which the trainer's first update takes at least this long, on any computer."""
    return _environment(SLOW_UPDATE, SECONDS=seconds)


def broken_numpy_function():
    """An environment in which the trainer lacks a function that only inspection uses."""
    return _environment(BROKEN_FUNCTION, WATCHER=sys.prefix)

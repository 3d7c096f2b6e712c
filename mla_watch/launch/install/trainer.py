"""Finds the trainer to use, and the Python that it runs in."""

import importlib.util
import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from mla_watch.model.errors import MlaWatchError

from .installed import default_release, python_in, release_named

VARIABLE = "MLA_WATCH_TRAINER"
FROM_FLAG = "from --trainer"
FROM_SETUP = "built by `mla-watch setup`"
VERSION = re.compile(r"\d+(\.\d+)+")
PYTHON_NAME = re.compile(r"python[\d.]*(\.exe)?", re.IGNORECASE)


class NoTrainer(MlaWatchError):
    def __init__(self) -> None:
        super().__init__(
            "No ML-Agents trainer was found. Run `mla-watch setup` to build one, "
            "or name your own `mlagents-learn` with --trainer."
        )


@dataclass(frozen=True)
class Trainer:
    """`python` is None for a wrapper whose Python cannot be told. `script` is None for the usual entry point."""

    python: Path | None
    script: Path | None
    origin: str

    def __str__(self) -> str:
        return f"{self.script or self.python} ({self.origin})"


def find_trainer(named: str | None = None) -> Trainer:
    if named:
        return _named(named, FROM_FLAG)
    if from_variable := os.environ.get(VARIABLE):
        return _named(from_variable, f"from {VARIABLE}")
    if importlib.util.find_spec("mlagents"):
        return Trainer(Path(sys.executable), None, "in this environment")
    if on_path := shutil.which("mlagents-learn"):
        return _named(on_path, "on PATH")
    if release := default_release():
        return Trainer(release.built_python, None, FROM_SETUP)
    raise NoTrainer


def _named(name: str, origin: str) -> Trainer:
    if VERSION.fullmatch(name) and not (os.path.isfile(name) or os.path.isfile(python_in(Path(name)))):
        if not (built := release_named(name).built_python):
            raise MlaWatchError(
                f"ML-Agents {name} ({origin}) is not built yet. Run `mla-watch setup --mlagents {name}`."
            )
        return Trainer(built, None, origin)
    path = Path(os.path.expanduser(name))  # noqa: PTH111
    if os.path.isdir(path):
        path = python_in(path)
    if not os.path.isfile(path):
        if not (found := shutil.which(name)):
            raise MlaWatchError(
                f"The trainer {name} ({origin}) does not exist. "
                "Give the path of `mlagents-learn`, or of the Python that it is installed in."
            )
        path = Path(found)
    # Not resolved: a virtual environment's Python is a link, and means something else at the other end.
    path = path.absolute()
    if PYTHON_NAME.fullmatch(path.name):
        return Trainer(path, None, origin)
    if python := _interpreter(path):
        return Trainer(python, path, origin)
    if python := _python_beside(path.resolve()):
        return Trainer(python, None, origin)
    if sys.platform == "win32":
        raise MlaWatchError(f"Cannot tell which Python {path} runs in. Give that python.exe to --trainer.")
    return Trainer(None, path, origin)


def _interpreter(script: Path) -> Path | None:
    try:
        with script.open("rb") as file:
            first_line = os.fsdecode(file.readline(1000)).strip()
    except (OSError, UnicodeDecodeError):
        return None
    if not first_line.startswith("#!"):
        return None
    command = first_line[2:].strip().removeprefix("/usr/bin/env ").partition(" -")[0]
    found = shutil.which(command) if PYTHON_NAME.fullmatch(Path(command).name) else None
    return Path(found) if found else None


def _python_beside(script: Path) -> Path | None:
    home = script.parent.parent
    if script.stem != "mlagents-learn":
        return None
    if script.parent.name == "shims":
        found = shutil.which("python", path=script.parent)
        return Path(found) if found else None
    is_environment = script.suffix == ".exe" or any((home / name).exists() for name in ("pyvenv.cfg", "conda-meta"))
    return python if is_environment and (python := python_in(home)).is_file() else None

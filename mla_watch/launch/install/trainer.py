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
    """Raised when no trainer was named, and none is in any of the usual places."""

    def __init__(self) -> None:
        super().__init__(
            "No ML-Agents trainer was found. Run `mla-watch setup` to build one, "
            "or name your own `mlagents-learn` with --trainer."
        )


@dataclass(frozen=True)
class Trainer:
    """An install of `mlagents-learn`."""

    # None for a wrapper whose Python cannot be told.
    python: Path | None
    # None for the usual entry point.
    script: Path | None
    # How it was found, in words.
    origin: str

    def __str__(self) -> str:
        return f"{self.script or self.python} ({self.origin})"


def find_trainer(named: str | None = None) -> Trainer:
    """The trainer that --trainer names, or else the first that is found. Raises NoTrainer if there is none.

    The order is MLA_WATCH_TRAINER, this environment, PATH, and what `setup` built.
    """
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
    """The trainer that `name` stands for: a release that `setup` built, an environment, a Python or a script."""
    is_path = os.path.isfile(name) or os.path.isfile(python_in(Path(name)))
    if VERSION.fullmatch(name) and not is_path:
        built = release_named(name).built_python
        if not built:
            raise MlaWatchError(
                f"ML-Agents {name} ({origin}) is not built yet. Run `mla-watch setup --mlagents {name}`."
            )
        return Trainer(built, None, origin)
    # Not resolved: a virtual environment's Python is a link, and means something else at the other end.
    path = _program(name, origin).absolute()
    if PYTHON_NAME.fullmatch(path.name):
        return Trainer(path, None, origin)
    if python := _interpreter(path):
        return Trainer(python, path, origin)
    if python := _python_beside(path.resolve()):
        return Trainer(python, None, origin)
    if sys.platform == "win32":
        raise MlaWatchError(f"Cannot tell which Python {path} runs in. Give that python.exe to --trainer.")
    return Trainer(None, path, origin)


def _program(name: str, origin: str) -> Path:
    """The file that `name` stands for: that path, an environment's Python, or a program on PATH."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111
    if os.path.isdir(path):
        path = python_in(path)
    if os.path.isfile(path):
        return path
    if on_path := shutil.which(name):
        return Path(on_path)
    raise MlaWatchError(
        f"The trainer {name} ({origin}) does not exist. "
        "Give the path of `mlagents-learn`, or of the Python that it is installed in."
    )


def _interpreter(script: Path) -> Path | None:
    """The Python that a script's first line names."""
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
    """The Python of the environment, or of pyenv's shims, that a `mlagents-learn` lies in."""
    home = script.parent.parent
    if script.stem != "mlagents-learn":
        return None
    if script.parent.name == "shims":
        found = shutil.which("python", path=script.parent)
        return Path(found) if found else None
    is_environment = script.suffix == ".exe" or any((home / name).exists() for name in ("pyvenv.cfg", "conda-meta"))
    python = python_in(home)
    return python if is_environment and python.is_file() else None

"""The trainers that `setup` can build, where each one is kept, and which is the default."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from mla_watch.model.errors import MlaWatchError
from mla_watch.system.cache import cache_folder
from mla_watch.system.files import read_json, write_json
from mla_watch.system.stored import read_record, refuse_later_format

READY_FILE = "mla-watch-ready.json"
CHOICE_FILE = "mla-watch-default-trainer.json"


@dataclass(frozen=True)
class BuildMarker:
    """What `READY_FILE` holds: the packages that were installed."""

    pins: str = ""


@dataclass(frozen=True)
class Release:
    """A release of ML-Agents, and how to build it."""

    version: str
    # Files of requirements, in this folder.
    pins: str
    overrides: str | None
    # As uv is asked for them, best first, and as users are told.
    pythons: tuple[str, ...]
    python_names: tuple[str, ...]
    # PyTorch builds to try if the first one fails.
    spare_backends: tuple[str, ...]
    gigabytes: float

    @property
    def folder(self) -> Path:
        return cache_folder() / ("trainer" if self == NEWEST else f"trainer-{self.version}")

    @property
    def built_python(self) -> Path | None:
        """Its Python, if it is built. The marker is written last, so a build that was cut short does not count."""
        python = python_in(self.folder)
        refuse_later_format(self.folder / READY_FILE)
        return python if read_record(BuildMarker, self.folder / READY_FILE) and os.path.isfile(python) else None


NEWEST = Release(
    version="1.1.0",
    pins="pins.txt",
    overrides="overrides.txt",
    # 3.10 comes first: the trainer's protobuf has no compiled parser for 3.11, which slows it down.
    pythons=(">=3.10.1,<3.11", "3.11"),
    python_names=("3.10", "3.11"),
    # cu126 still has kernels for GTX 9xx and 10xx cards.
    spare_backends=("cu126", "cpu"),
    gigabytes={"linux": 6.5, "win32": 1.7}.get(sys.platform, 2.0),
)
# The last release that reads images as Unity's package 2.x sends them.
CHANNELS_LAST = Release(
    version="0.30.0",
    pins="pins-0.30.0.txt",
    overrides=None,
    pythons=("3.9",),
    python_names=("3.9",),
    spare_backends=("cu113", "cpu"),
    gigabytes=4.0,
)
RELEASES = {release.version: release for release in (NEWEST, CHANNELS_LAST)}


def release_named(version: str) -> Release:
    if release := RELEASES.get(version) or RELEASES.get(f"{version}.0"):
        return release
    raise MlaWatchError(
        f"`mla-watch setup` builds ML-Agents {' or '.join(RELEASES)}, not {version!r}. "
        "Install any other release yourself, and give its Python to --trainer."
    )


def default_release() -> Release | None:
    """The built release to use when none is named: the one that was set up last, or else the newest."""
    chosen = read_json(cache_folder() / CHOICE_FILE).get("mlagents")
    built = [release for release in RELEASES.values() if release.built_python]
    return min(built, key=lambda release: release.version != chosen, default=None)


def make_default(release: Release) -> None:
    if default_release() != release:
        write_json(cache_folder() / CHOICE_FILE, {"format": 1, "mlagents": release.version})


def python_in(environment: Path) -> Path:
    """Where a virtual or conda environment has its Python."""
    if sys.platform != "win32":
        return environment / "bin" / "python"
    at_top = environment / "python.exe"
    return at_top if at_top.is_file() else environment / "Scripts" / "python.exe"

"""Looks for a config's demonstrations where the trainer will look for them."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from mla_watch.model.config.position import Position
from mla_watch.system.files import children

from .planned import PlannedTraining
from .yaml_file import Document

DEMO_KEYS = ("reward_signals.gail.demo_path", "behavioral_cloning.demo_path")

# What is at a path that leads to no demonstration.
Found = Literal["nothing", "another file", "a folder without any"]


@dataclass(frozen=True)
class UnusablePath:
    """A `demo_path` that leads to no demonstration."""

    behavior: str
    position: Position
    path: str
    found: Found
    # The same path from the config's folder, if that does lead to one.
    beside_config: Path | None
    # A recording there whose ending has capitals.
    miscased: Path | None


@dataclass(frozen=True)
class DemoPaths:
    """What came of following every `demo_path` of a config from `folder`."""

    folder: Path
    behavior_names: frozenset[str]
    unusable: tuple[UnusablePath, ...]


def follow_demo_paths(training: PlannedTraining) -> DemoPaths | None:
    """The config's `demo_path` settings that lead to no demonstration. None if each leads to one."""
    unusable = []
    for behavior in training.behaviors:
        for key in DEMO_KEYS:
            path = behavior.settings.get(key)
            if not isinstance(path, str) or not (found := _found_instead(path)):
                continue
            beside = training.document.path.parent / path
            unusable.append(
                UnusablePath(
                    behavior=behavior.name,
                    position=position_of_demo(training.document, behavior.name, key),
                    path=path,
                    found=found,
                    beside_config=None if _found_instead(str(beside)) else beside,
                    miscased=miscased_recording(Path(path)),
                )
            )
    if not unusable:
        return None
    return DemoPaths(Path.cwd(), frozenset(training.config.behavior_names), tuple(unusable))


def position_of_demo(document: Document, behavior: str, key: str) -> Position:
    """Where a behavior's `demo_path` is written: under its name, or else in `default_settings`."""
    parts = key.split(".")
    own = ("behaviors", behavior, *parts)
    return document.position_of(own if own in document.lines else ("default_settings", *parts))


def recordings_in(path: Path) -> list[Path]:
    """The .demo files that the trainer would load, given this file or folder."""
    return [file for file in children(path) or [path] if file.name.endswith(".demo") and os.path.isfile(file)]


def miscased_recording(path: Path) -> Path | None:
    """This file, or one in this folder, if it is a recording with capitals in its ending."""
    for file in children(path) or [path]:
        if file.suffix != ".demo" and file.suffix.lower() == ".demo" and os.path.isfile(file):
            return file
    return None


def _found_instead(path: str) -> Found | None:
    """What is at a `demo_path` in place of a demonstration. None if a demonstration is there."""
    if os.path.isdir(path):
        has_recording = any(file.name.endswith(".demo") for file in children(Path(path)))
        return None if has_recording else "a folder without any"
    if os.path.isfile(path):
        return None if path.endswith(".demo") else "another file"
    return "nothing"

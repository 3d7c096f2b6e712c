"""Checks that demonstrations are where the trainer will look for them."""

import os
from pathlib import Path

from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.sources.config.yaml_file import Document, KeyPath
from mla_watch.system.files import children

from .collector import Collector

KEYS = ("reward_signals.gail.demo_path", "behavioral_cloning.demo_path")


def check_demos(config: TrainerConfig, problems: Collector) -> None:
    names = [*config.behavior_names, *([""] if config.section("default_settings") else [])]
    missing = [
        (name, key, path, reason)
        for name in names
        for key in KEYS
        if isinstance(path := config.behavior(name).get(key), str) and (reason := _why_unusable(path))
    ]
    # The trainer opens them only for the behaviors that the game has.
    is_fatal = {name for name, *_ in missing} >= set(config.behavior_names)
    for name, key, path, reason in missing:
        fix = "Give the path of a `.demo` file or of its folder, from the folder where you train."
        if os.path.exists(beside := problems.document.path.parent / path) and not _why_unusable(str(beside)):
            fix = f"It is beside the config: write `{beside.as_posix()}`."
        fix = renaming(Path(path)) or fix
        where = place_of(problems.document, name, key)
        problems.add("config-demo-path", "critical" if is_fatal else "warning", where, f"`{path}` {reason}.", fix)


def renaming(path: Path) -> str | None:
    """What to do about a recording, or one in this folder, that has capitals in its ending."""
    for file in children(path) or [path]:
        if file.suffix != ".demo" and file.suffix.lower() == ".demo" and os.path.isfile(file):
            return f"Rename `{file.name}` to `{file.stem}.demo`. The trainer takes that ending in small letters only."
    return None


def place_of(document: Document, behavior: str, key: str) -> KeyPath:
    at = ("behaviors", behavior, *key.split("."))
    return at if at in document.lines else ("default_settings", *at[2:])


def _why_unusable(path: str) -> str | None:
    if os.path.isdir(path):
        return None if any(each.name.endswith(".demo") for each in children(Path(path))) else "holds no `.demo` file"
    if os.path.isfile(path):
        return None if path.endswith(".demo") else "is not a `.demo` file"
    return f"is not there, as seen from this folder ({Path.cwd()})"

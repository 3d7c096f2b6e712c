"""Which game a run played, and how, from the trainer's own `configuration.yaml`. Secrets in it are hidden."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mla_watch.model.config.behavior import flatten
from mla_watch.runs.config_resolver import saved_config
from mla_watch.runs.records.launch import read_launches
from mla_watch.system.files import modified

KEYS = {"engine_settings": ("no_graphics", "capture_frame_rate"), "env_settings": ("env_path", "env_args")}
SECRET_NAME = re.compile(r"key|token|secret|passw|pwd|auth|credential|login", re.IGNORECASE)
HIDDEN = "***"
NO_ARGUMENTS = "none"
# A flag's name, a switch, or a number too short to be a secret.
HARMLESS = re.compile(r"--[a-zA-Z_-]+|-[a-zA-Z]|true|false|-?\d{1,3}(\.\d{1,3})?|([a-zA-Z_-]+=)?\*\*\*")


def game_settings(run: Path) -> dict[str, Any]:
    """The game's path, arguments and display settings from `configuration.yaml`, which no log has.

    Nothing for a live or killed run, as the trainer writes them on its way out.
    """
    launches = read_launches(run)
    if launches and modified(run / "configuration.yaml") < launches[-1].started:
        return {}
    config = saved_config(run)
    if not config:
        return {}
    settings: dict[str, Any] = {}
    for section, keys in KEYS.items():
        settings |= {key: value for key, value in config.section(section).items() if key in keys}
    if "env_path" in settings:
        settings["env_path"] = settings["env_path"] or "Unity Editor"
    if "env_args" in settings:
        arguments = settings["env_args"] or []
        if not isinstance(arguments, list):
            arguments = [arguments]
        words = " ".join(map(str, arguments)).split()
        settings["env_args"] = " ".join(_without_secrets(words)) or NO_ARGUMENTS
    return flatten(settings)


def without_values(lines: Sequence[str | None]) -> list[str | None]:
    """Each run's game arguments, with a number for each value, so that one still sees which runs share it.

    Any value may be a secret, whatever its name.
    """
    labels: dict[str, str] = {}

    def shown(word: str) -> str:
        if HARMLESS.fullmatch(word):
            return word
        name, equals, value = word.partition("=")
        if equals and HARMLESS.fullmatch(name):
            return f"{name}={shown(value)}"
        return labels.setdefault(word, f"(value {len(labels) + 1})")

    return [" ".join(map(shown, line.split())) if line and line != NO_ARGUMENTS else line for line in lines]


def _without_secrets(words: Sequence[str]) -> list[str]:
    """The game's arguments with URLs, and values that are named like secrets, hidden. A comparison gets shared."""
    shown = []
    follows_secret_name = False
    for word in words:
        name, equals, _ = word.partition("=")
        has_secret_name = bool(SECRET_NAME.search(name))
        if follows_secret_name or "://" in word:
            shown.append(HIDDEN)
        elif equals and has_secret_name:
            shown.append(f"{name}={HIDDEN}")
        else:
            shown.append(word)
        follows_secret_name = has_secret_name and not equals
    return shown

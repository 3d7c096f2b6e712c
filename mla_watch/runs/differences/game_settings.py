"""Which game a run played, and how. Only the trainer's own `configuration.yaml` has all of it."""

import re
from pathlib import Path
from typing import Any

from mla_watch.model.config.behavior import flatten
from mla_watch.runs.config_resolver import saved_config
from mla_watch.runs.records.launch import read_launches
from mla_watch.system.files import modified

KEYS = {"engine_settings": ("no_graphics", "capture_frame_rate"), "env_settings": ("env_path", "env_args")}
SECRET_NAME = re.compile(r"key|token|secret|passw|pwd|auth|credential|login", re.IGNORECASE)
HIDDEN, NO_ARGUMENTS = "***", "none"
# A flag's name, a switch, or a number too short to be a secret.
HARMLESS = re.compile(r"--[a-zA-Z_-]+|-[a-zA-Z]|true|false|-?\d{1,3}(\.\d{1,3})?|([a-zA-Z_-]+=)?\*\*\*")


def game_settings(run: Path) -> dict[str, Any]:
    """Nothing for a run that is live or was killed, as the trainer writes the file on its way out."""
    launches = read_launches(run)
    is_outdated = bool(launches) and modified(run / "configuration.yaml") < launches[-1].started
    if is_outdated or not (config := saved_config(run)):
        return {}
    found = {key: value for name, keys in KEYS.items() for key, value in config.section(name).items() if key in keys}
    if "env_path" in found:
        found["env_path"] = found["env_path"] or "Unity Editor"
    if "env_args" in found:
        arguments = found["env_args"] or []
        words = map(str, arguments if isinstance(arguments, list) else [arguments])
        found["env_args"] = " ".join(_without_secrets(" ".join(words).split())) or NO_ARGUMENTS
    return flatten(found)


def without_values(lines: list[str | None]) -> list[str | None]:
    """Any value may be a secret, whatever its name. Each gets a number, so that one still sees which runs share it."""
    labels: dict[str, str] = {}

    def shown(word: str) -> str:
        if HARMLESS.fullmatch(word):
            return word
        name, equals, value = word.partition("=")
        if equals and HARMLESS.fullmatch(name):
            return f"{name}={shown(value)}"
        return labels.setdefault(word, f"(value {len(labels) + 1})")

    return [" ".join(map(shown, line.split())) if line and line != NO_ARGUMENTS else line for line in lines]


def _without_secrets(words: list[str]) -> list[str]:
    """A comparison gets shared, so it hides URLs and the values of arguments that are named like secrets."""
    shown, is_secret = [], False
    for word in words:
        name, equals, _ = word.partition("=")
        if is_secret or "://" in word:
            shown.append(HIDDEN)
        else:
            shown.append(f"{name}={HIDDEN}" if equals and SECRET_NAME.search(name) else word)
        is_secret = not equals and bool(SECRET_NAME.search(name))
    return shown

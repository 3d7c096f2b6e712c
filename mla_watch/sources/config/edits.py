"""Changes to a trainer config by dotted key, as `--set` and the verdict give them."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from mla_watch.model.config.behavior import as_mapping, as_number
from mla_watch.model.config.trainer_schema import BEHAVIOR, MOVED_KEYS, REWARD_SIGNALS, SECTIONS
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.wording import did_you_mean, nearest

from .trainer_config import TrainerConfig

# As the trainer's YAML reads them.
WORDS = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False, "null": None, "~": None}
# Sections that a behavior may lack. The trainer takes `null` for the first kind, and not for a reward signal.
NULLABLE = ("self_play", "behavioral_cloning", "network_settings.memory")
SIGNALS = tuple(f"reward_signals.{name}" for name in REWARD_SIGNALS.keys)
SHORT_KEYS = MOVED_KEYS | {key.rpartition(".")[2]: key for key in (*NULLABLE, *SIGNALS)}

Edits = Mapping[str, Any]


def parse_edits(texts: Sequence[str]) -> dict[str, Any]:
    """Of a key that is given twice, the last counts, as with any flag."""
    edits = {}
    for text in texts:
        key, _, value = (part.strip() for part in text.partition("="))
        if not value or "" in key.split("."):
            raise MlaWatchError(f"--set takes KEY=VALUE, such as --set normalize=true, and {text!r} is not that.")
        if "," in value or value.startswith(("log:", "linear:")):
            raise MlaWatchError(
                f"In --set {text}, give one value, with a point for a fraction. `mla-watch sweep` tries several."
            )
        edits[key] = parse_value(value)
    return edits


def parse_value(text: str) -> Any:
    if (figure := as_number(text)) is None:
        return WORDS.get(text.lower(), text)
    # `1e5` is meant as a whole number, which the trainer takes only in digits. `1.0` is meant as a fraction.
    return int(figure) if figure.is_integer() and "." not in text else figure


def applied(config: TrainerConfig, edits: Edits) -> dict[str, Any]:
    # Through JSON, so that behaviors which share a YAML anchor stop sharing it.
    data: dict[str, Any] = json.loads(json.dumps(config.data, default=str))
    for key, value in edits.items():
        for path in _places(config, key):
            is_section = ".".join(_inner(path)) in (*NULLABLE, *SIGNALS) or isinstance(_at(data, path), dict)
            value = None if is_section and value is False else value
            if value is None and _removed(data, path, key, is_section):
                continue
            section: Any = data
            for part in path[:-1]:
                at = _index(section, part, key)
                inner = section[at] if isinstance(section, list) else section.get(at)
                section[at] = inner if isinstance(inner, list) else as_mapping(inner)
                section = section[at]
            section[_index(section, path[-1], key)] = value
            is_own = path[0] == "behaviors" and not config.section("default_settings")
            if "hyperparameters" in path and (is_own or path[0] == "default_settings"):
                (data["behaviors"][path[1]] if is_own else data[path[0]]).setdefault("trainer_type", "ppo")
    return data


def _removed(data: dict[str, Any], path: list[str], key: str, is_section: bool) -> bool:
    """Takes out a section or an environment parameter. False if `null` is to be written instead."""
    if path[0] == "behaviors" and isinstance(_at(data, ["default_settings", *_inner(path)]), dict):
        if (name := ".".join(_inner(path))) not in NULLABLE:
            raise MlaWatchError(
                f"--set {key} cannot remove `{name}` from one behavior, as it is in `default_settings`. "
                f"To remove it from all, use --set {name}=null."
            )
        return False
    if not is_section and not (path[:-1] == ["environment_parameters"] and _at(data, path) is not None):
        return False
    if isinstance(parent := _at(data, path[:-1]), list):
        del parent[int(path[-1])]
    elif isinstance(parent, dict):
        parent.pop(path[-1], None)
    return True


def _inner(path: list[str]) -> list[str]:
    """The part within a behavior."""
    return path[2:] if path[0] == "behaviors" else path[1:] if path[0] == "default_settings" else []


def _at(data: Any, path: Sequence[str]) -> Any:
    for part in path:
        data = ({str(n): item for n, item in enumerate(data)} if isinstance(data, list) else as_mapping(data)).get(part)
    return data


def _index(section: object, part: str, key: str) -> Any:
    if not isinstance(section, list):
        return part
    if not part.isdecimal() or int(part) >= len(section):
        raise MlaWatchError(f"In --set {key}, {part!r} must be a number from 0 to {len(section) - 1}: it is in a list.")
    return int(part)


def _places(config: TrainerConfig, key: str) -> list[list[str]]:
    """Every behavior, unless the key names one or is of the whole run."""
    names = config.behavior_names
    for name in names:
        if key in (name, f"behaviors.{name}"):
            raise MlaWatchError(f"--set {key} names a behavior. Add the setting, such as {name}.max_steps.")
        for prefix in (f"behaviors.{name}.", f"{name}."):
            if key.startswith(prefix):
                return [["behaviors", name, *_within_behavior(key.removeprefix(prefix))]]
    first = key.partition(".")[0]
    if first in SECTIONS and first != "behaviors":
        return [key.split(".")]
    inner = _within_behavior(key)
    if inner[0] not in BEHAVIOR.keys and len(inner) > 1:
        name, _, rest = key.removeprefix("behaviors.").partition(".")
        # With `default_settings`, any name may be a behavior's. One that looks misspelt needs `behaviors.` before it.
        is_misspelt = nearest(name, names, cutoff=0.8) or (
            name.islower() and nearest(name, [*BEHAVIOR.keys, *SECTIONS])
        )
        hint = did_you_mean(name, [*names, *BEHAVIOR.keys], 1)
        if config.section("default_settings") and _within_behavior(rest)[0] in BEHAVIOR.keys:
            if first == "behaviors" or not is_misspelt:
                return [["behaviors", name, *_within_behavior(rest)]]
            hint += f" If it is a behavior, write behaviors.{key}."
        raise MlaWatchError(f"In --set {key}, {name!r} is neither a behavior of the config nor a section.{hint}")
    defaults = [["default_settings"]] if config.section("default_settings") or not names else []
    return [[*owner, *inner] for owner in [*defaults, *(["behaviors", name] for name in names)]]


def _within_behavior(key: str) -> list[str]:
    first, dot, rest = key.partition(".")
    return f"{SHORT_KEYS.get(first, first)}{dot}{rest}".split(".")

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
    """Reads each KEY=VALUE of `--set`. Of a key that is given twice, the last counts, as with any flag."""
    edits = {}
    for text in texts:
        key, _, value = map(str.strip, text.partition("="))
        if not value or "" in key.split("."):
            raise MlaWatchError(f"--set takes KEY=VALUE, such as --set normalize=true, and {text!r} is not that.")
        if "," in value or value.startswith(("log:", "linear:")):
            raise MlaWatchError(
                f"In --set {text}, give one value, with a point for a fraction. `mla-watch sweep` tries several."
            )
        edits[key] = parse_value(value)
    return edits


def parse_value(text: str) -> Any:
    """A value from the command line, as a number, a truth value, None or text."""
    figure = as_number(text)
    if figure is None:
        return WORDS.get(text.lower(), text)
    # `1e5` is meant as a whole number, which the trainer takes only in digits. `1.0` is meant as a fraction.
    return int(figure) if figure.is_integer() and "." not in text else figure


def applied(config: TrainerConfig, edits: Edits) -> dict[str, Any]:
    """A copy of the config's data with the edits made. `null` or `false` takes a section out."""
    # Through JSON, so that behaviors which share a YAML anchor stop sharing it.
    data: dict[str, Any] = json.loads(json.dumps(config.data, default=str))
    for key, value in edits.items():
        for path in _paths_of(config, key):
            is_section = _key_in_behavior(path) in (*NULLABLE, *SIGNALS) or isinstance(_value_at(data, path), dict)
            if is_section and value is False:
                value = None
            if value is None and _remove(data, path, key, is_section):
                continue
            _write(data, path, value, key)
            if "hyperparameters" in path:
                _name_trainer(data, path, has_defaults=bool(config.section("default_settings")))
    return data


def _write(data: dict[str, Any], path: list[str], value: Any, key: str) -> None:
    """Sets a value, and adds the sections above it. `key` is what the user typed, for errors."""
    section: Any = data
    for part in path[:-1]:
        index = _index_in(section, part, key)
        inner = section[index] if isinstance(section, list) else section.get(index)
        section[index] = inner if isinstance(inner, list) else as_mapping(inner)
        section = section[index]
    section[_index_in(section, path[-1], key)] = value


def _name_trainer(data: dict[str, Any], path: list[str], has_defaults: bool) -> None:
    """Writes `trainer_type: ppo` into the edited behavior or defaults, where no type is written or inherited.

    The trainer refuses `hyperparameters` with no `trainer_type`, written or inherited.
    """
    if path[0] == "default_settings":
        data["default_settings"].setdefault("trainer_type", "ppo")
    elif path[0] == "behaviors" and not has_defaults:
        data["behaviors"][path[1]].setdefault("trainer_type", "ppo")


def _remove(data: dict[str, Any], path: list[str], key: str, is_section: bool) -> bool:
    """Takes out a section or an environment parameter. False if `null` is to be written instead."""
    if path[0] == "behaviors" and isinstance(_value_at(data, ["default_settings", *path[2:]]), dict):
        name = _key_in_behavior(path)
        if name not in NULLABLE:
            raise MlaWatchError(
                f"--set {key} cannot remove `{name}` from one behavior, as it is in `default_settings`. "
                f"To remove it from all, use --set {name}=null."
            )
        return False
    is_parameter = path[:-1] == ["environment_parameters"] and _value_at(data, path) is not None
    if not is_section and not is_parameter:
        return False
    parent = _value_at(data, path[:-1])
    if isinstance(parent, list):
        del parent[int(path[-1])]
    elif isinstance(parent, dict):
        parent.pop(path[-1], None)
    return True


def _key_in_behavior(path: list[str]) -> str:
    """The part of a path that is within a behavior, dotted. Empty for a setting of the whole run."""
    if path[0] == "behaviors":
        return ".".join(path[2:])
    if path[0] == "default_settings":
        return ".".join(path[1:])
    return ""


def _value_at(data: Any, path: Sequence[str]) -> Any:
    """The value at a path of keys in the config's data. None where the path leads nowhere."""
    for part in path:
        if isinstance(data, list):
            data = dict(enumerate(data))
        data = as_mapping(data).get(part)
    return data


def _index_in(section: object, part: str, key: str) -> Any:
    """A part of a path as it indexes this section: a number in a list, and else the key itself."""
    if not isinstance(section, list):
        return part
    if not part.isdecimal() or int(part) >= len(section):
        raise MlaWatchError(f"In --set {key}, {part!r} must be a number from 0 to {len(section) - 1}: it is in a list.")
    return int(part)


def _paths_of(config: TrainerConfig, key: str) -> list[list[str]]:
    """Where a key goes in the config: into every behavior, unless it names one or is of the whole run."""
    names = config.behavior_names
    for name in names:
        if key in (name, f"behaviors.{name}"):
            raise MlaWatchError(f"--set {key} names a behavior. Add the setting, such as {name}.max_steps.")
        for prefix in (f"behaviors.{name}.", f"{name}."):
            if key.startswith(prefix):
                return [["behaviors", name, *_in_full(key.removeprefix(prefix))]]
    first = key.partition(".")[0]
    if first in SECTIONS and first != "behaviors":
        return [key.split(".")]
    inner = _in_full(key)
    if inner[0] not in BEHAVIOR.keys and len(inner) > 1:
        return [_path_in_new_behavior(config, key)]
    paths = [["behaviors", name, *inner] for name in names]
    if config.section("default_settings") or not names:
        paths.insert(0, ["default_settings", *inner])
    return paths


def _path_in_new_behavior(config: TrainerConfig, key: str) -> list[str]:
    """The path of a key that begins with a behavior that the config does not list. Raises if it can be none.

    With `default_settings`, any name may be a behavior's. One that looks misspelt needs `behaviors.` before it.
    """
    names = config.behavior_names
    name, _, rest = key.removeprefix("behaviors.").partition(".")
    hint = did_you_mean(name, [*names, *BEHAVIOR.keys], most=1)
    if config.section("default_settings") and _in_full(rest)[0] in BEHAVIOR.keys:
        is_like_behavior = nearest(name, names, cutoff=0.8)
        is_like_section = name.islower() and nearest(name, [*BEHAVIOR.keys, *SECTIONS])
        if key.startswith("behaviors.") or not (is_like_behavior or is_like_section):
            return ["behaviors", name, *_in_full(rest)]
        hint += f" If it is a behavior, write behaviors.{key}."
    raise MlaWatchError(f"In --set {key}, {name!r} is neither a behavior of the config nor a section.{hint}")


def _in_full(key: str) -> list[str]:
    """The path within a behavior of a key that may begin with a short name, such as `beta`."""
    first, dot, rest = key.partition(".")
    return f"{SHORT_KEYS.get(first, first)}{dot}{rest}".split(".")

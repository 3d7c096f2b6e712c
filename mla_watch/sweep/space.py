"""What `--set` asks for, and the config that each choice makes."""

import itertools
import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mla_watch.errors import MlaWatchError
from mla_watch.settings.behavior import as_mapping, as_number
from mla_watch.settings.trainer_config import TrainerConfig
from mla_watch.settings.trainer_schema import BEHAVIOR, MOVED_KEYS, SECTIONS
from mla_watch.wording import as_typed, did_you_mean

RANGES = ("log", "linear")
MOST_SETTINGS = 10_000
WORDS = {"true": True, "false": False, "null": None}

Setting = Mapping[str, Any]


@dataclass(frozen=True)
class Axis:
    """A list of values, or with `scale` the two ends of a range."""

    key: str
    values: tuple[Any, ...]
    scale: str | None = None

    def rounded(self, drawn: Any) -> Any:
        """To few enough digits to type, and enough for a hundred steps across the range."""
        if not self.scale or not isinstance(drawn, float):
            return drawn
        low, high = self.values
        width = min(high - low, drawn) if self.scale == "log" else high - low
        return min(high, max(low, round(drawn, 2 - math.floor(math.log10(width)))))


def parse_axes(texts: Sequence[str]) -> list[Axis]:
    axes = [_parse_axis(text) for text in texts]
    keys = [MOVED_KEYS.get(axis.key, axis.key) for axis in axes]
    if twice := [key for key in keys if keys.count(key) > 1]:
        raise MlaWatchError(f"{twice[0]} is set twice. Give all its values in one --set, with commas between.")
    if math.prod(len(axis.values) for axis in axes) > MOST_SETTINGS:
        raise MlaWatchError(f"That is over {MOST_SETTINGS:,} combinations. Sweep fewer keys or values at a time.")
    return axes


def corners(axes: Sequence[Axis]) -> list[Setting]:
    """The whole grid. A range counts as its two ends."""
    keys = [axis.key for axis in axes]
    return [dict(zip(keys, values, strict=True)) for values in itertools.product(*(axis.values for axis in axes))]


def describe(setting: Setting) -> str:
    short = [key.rpartition(".")[2] for key in setting]
    names = short if len(set(short)) == len(short) else list(setting)
    values = [as_typed(value) if isinstance(value, float) else str(value) for value in setting.values()]
    return " ".join(f"{name}={value}" for name, value in zip(names, values, strict=True)) or "as configured"


def applied(config: TrainerConfig, setting: Setting) -> dict[str, Any]:
    # Through JSON, so that behaviors which share a YAML anchor stop sharing it.
    data: dict[str, Any] = json.loads(json.dumps(config.data, default=str))
    for key, value in setting.items():
        for path in _places(config, key):
            section = data
            for part in path[:-1]:
                section[part] = as_mapping(section.get(part))
                section = section[part]
            section[path[-1]] = value
            is_behavior = path[0] == "behaviors" and not config.section("default_settings")
            if is_behavior and "hyperparameters" in path:
                data["behaviors"][path[1]].setdefault("trainer_type", "ppo")
    return data


def _places(config: TrainerConfig, key: str) -> list[list[str]]:
    """Every behavior, unless the key names one or is of the whole run."""
    names = config.behavior_names
    for name in names:
        for prefix in (f"behaviors.{name}.", f"{name}."):
            if key.startswith(prefix):
                return [["behaviors", name, *_within_behavior(key.removeprefix(prefix))]]
    first = key.partition(".")[0]
    if first in SECTIONS and first != "behaviors":
        return [key.split(".")]
    inner = _within_behavior(key)
    if inner[0] not in BEHAVIOR.keys and len(inner) > 1:
        name = key.removeprefix("behaviors.").partition(".")[0]
        hint = did_you_mean(name, [*names, *BEHAVIOR.keys], 1)
        raise MlaWatchError(f"In --set {key}, {name!r} is neither a behavior of the config nor a section.{hint}")
    defaults = [["default_settings"]] if config.section("default_settings") else []
    return [[*owner, *inner] for owner in [*defaults, *(["behaviors", name] for name in names)]]


def _within_behavior(key: str) -> list[str]:
    return MOVED_KEYS.get(key, key).split(".")


def _parse_axis(text: str) -> Axis:
    key, _, rest = (part.strip() for part in text.partition("="))
    scale, _, ends = rest.partition(":")
    if not key or not rest or "" in key.split("."):
        raise MlaWatchError(f"--set takes KEY=a,b,c or KEY=log:LOW:HIGH, and {text!r} is neither.")
    if scale not in RANGES:
        if any(not part.strip() or re.fullmatch(r"0\d+", part) for part in rest.split(",")):
            raise MlaWatchError(f"In --set {text}, commas go between values. Write numbers with none inside them.")
        return Axis(key, tuple(dict.fromkeys(_value(part.strip()) for part in rest.split(","))))
    bounds = tuple(map(_value, ends.split(":")))
    are_numbers = len(bounds) == 2 and all(as_number(bound) is not None for bound in bounds)
    if not are_numbers or bounds[0] >= bounds[1] or (scale == "log" and bounds[0] <= 0):
        raise MlaWatchError(f"In --set {text}, a range is {scale}:LOW:HIGH with LOW under HIGH, and above 0 for log.")
    return Axis(key, bounds, scale)


def _value(text: str) -> Any:
    if (figure := as_number(text)) is None:
        return WORDS.get(text.lower(), text)
    # `1e5` is meant as a whole number, which the trainer takes only in digits. `1.0` is meant as a fraction.
    return int(figure) if figure.is_integer() and "." not in text else figure

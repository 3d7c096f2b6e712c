"""What `--set` asks a sweep for."""

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mla_watch.model.config.behavior import as_number
from mla_watch.model.config.trainer_schema import MOVED_KEYS
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.wording import as_typed
from mla_watch.sources.config.edits import parse_value

RANGES = ("log", "linear")
MOST_SETTINGS = 10_000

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


def _parse_axis(text: str) -> Axis:
    key, _, rest = (part.strip() for part in text.partition("="))
    scale, _, ends = rest.partition(":")
    if not key or not rest or "" in key.split("."):
        raise MlaWatchError(f"--set takes KEY=a,b,c or KEY=log:LOW:HIGH, and {text!r} is neither.")
    if scale not in RANGES:
        if any(not part.strip() or re.fullmatch(r"0\d+", part) for part in rest.split(",")):
            raise MlaWatchError(f"In --set {text}, commas go between values. Write numbers with none inside them.")
        return Axis(key, tuple(dict.fromkeys(parse_value(part.strip()) for part in rest.split(","))))
    bounds = tuple(map(parse_value, ends.split(":")))
    are_numbers = len(bounds) == 2 and all(as_number(bound) is not None for bound in bounds)
    if not are_numbers or bounds[0] >= bounds[1] or (scale == "log" and bounds[0] <= 0):
        raise MlaWatchError(f"In --set {text}, a range is {scale}:LOW:HIGH with LOW under HIGH, and above 0 for log.")
    return Axis(key, bounds, scale)

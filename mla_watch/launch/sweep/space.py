"""What `--set` asks a sweep for."""

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mla_watch.model.config.behavior import as_number
from mla_watch.model.config.trainer_schema import MOVED_KEYS
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.wording import as_typed
from mla_watch.sources.config.edits import parse_value
from mla_watch.sources.config.game_arguments import hidden_value, is_secret_key, revealed_value

RANGES = ("log", "linear")
MOST_SETTINGS = 10_000

# One value for each key that is swept. An argument of the game has its stand-in here, as it may be secret.
Setting = Mapping[str, Any]


@dataclass(frozen=True)
class Axis:
    """One key that is swept: over a list of values, or with `scale` between the two ends of a range."""

    key: str
    values: tuple[Any, ...]
    scale: str | None = None

    @property
    def is_secret(self) -> bool:
        """Whether its values are stand-ins. Numbers that we draw from a range are no secret."""
        return is_secret_key(self.key) and not self.scale

    def revealed(self) -> "Axis":
        """This axis with the values themselves in place of any stand-ins."""
        return replace(self, values=tuple(map(revealed_value, self.values))) if self.is_secret else self

    def rounded(self, drawn: Any) -> Any:
        """A drawn value, to few enough digits to type, and enough for a hundred steps across the range."""
        if not self.scale or not isinstance(drawn, float):
            return drawn
        low, high = self.values
        width = min(high - low, drawn) if self.scale == "log" else high - low
        return min(high, max(low, round(drawn, 2 - math.floor(math.log10(width)))))


def parse_axes(texts: Sequence[str]) -> list[Axis]:
    """Reads the text of each --set into an `Axis`. Raises if a key comes twice, or the grid is too large."""
    axes = [_parse_axis(text) for text in texts]
    keys = [MOVED_KEYS.get(axis.key, axis.key) for axis in axes]
    twice = [key for key in keys if keys.count(key) > 1]
    if twice:
        raise MlaWatchError(f"{twice[0]} is set twice. Give all its values in one --set, with commas between.")
    if math.prod(len(axis.values) for axis in axes) > MOST_SETTINGS:
        raise MlaWatchError(f"That is over {MOST_SETTINGS:,} combinations. Sweep fewer keys or values at a time.")
    return axes


def corners(axes: Sequence[Axis]) -> list[Setting]:
    """Every combination of the axes' values. A range counts as its two ends."""
    keys = [axis.key for axis in axes]
    return [dict(zip(keys, values, strict=True)) for values in itertools.product(*(axis.values for axis in axes))]


def revealed_setting(setting: Setting) -> Setting:
    """The setting with the game's arguments in place of any stand-ins, as it goes into a config."""
    return {key: revealed_value(value) if is_secret_key(key) else value for key, value in setting.items()}


def describe(setting: Setting) -> str:
    """A short label for a setting, such as `beta=0.01 num_layers=2`."""
    short = [key.removeprefix("env_settings.") if is_secret_key(key) else key.rpartition(".")[2] for key in setting]
    names = short if len(set(short)) == len(short) else list(setting)
    values = [as_typed(value) if isinstance(value, float) else str(value) for value in setting.values()]
    return " ".join(f"{name}={value}" for name, value in zip(names, values, strict=True)) or "as configured"


def _parse_axis(text: str) -> Axis:
    key, _, rest = (part.strip() for part in text.partition("="))
    scale, _, ends = rest.partition(":")
    shown = f"{key}=..." if is_secret_key(key) and rest else text
    if not key or not rest or "" in key.split("."):
        raise MlaWatchError(f"--set takes KEY=a,b,c or KEY=log:LOW:HIGH, and {shown!r} is neither.")
    if scale in RANGES:
        return Axis(key, _parse_bounds(ends, scale, shown), scale)
    parts = rest.split(",")
    if any(not part.strip() or re.fullmatch(r"0\d+", part) for part in parts):
        raise MlaWatchError(f"In --set {shown}, commas go between values. Write numbers with none inside them.")
    values = [parse_value(part.strip()) for part in parts]
    if is_secret_key(key):
        values = list(map(hidden_value, values))
    return Axis(key, tuple(dict.fromkeys(values)))


def _parse_bounds(ends: str, scale: str, shown: str) -> tuple[Any, ...]:
    bounds = tuple(map(parse_value, ends.split(":")))
    are_numbers = len(bounds) == 2 and all(as_number(bound) is not None for bound in bounds)
    if not are_numbers or bounds[0] >= bounds[1] or (scale == "log" and bounds[0] <= 0):
        raise MlaWatchError(f"In --set {shown}, a range is {scale}:LOW:HIGH with LOW under HIGH, and above 0 for log.")
    return bounds

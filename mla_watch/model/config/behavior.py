"""What is known of how one behavior was trained."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .trainer_schema import MOVED_KEYS as MOVED_KEYS


@dataclass(frozen=True)
class Lesson:
    """One stage of a curriculum: a parameter's value, and what it takes to move on."""

    name: str
    value: str = ""
    measure: str = "reward"
    threshold: float | None = None
    behavior: str | None = None
    min_length: float = 0


@dataclass(frozen=True)
class BehaviorSettings:
    """Settings by dotted key, such as `hyperparameters.beta`. Any of them may be unknown."""

    values: Mapping[str, Any] = field(default_factory=dict)
    curricula: Mapping[str, tuple[Lesson, ...]] = field(default_factory=dict)
    # Keys that the config sets for this behavior over `default_settings`, where an edit would do nothing.
    overrides: frozenset[str] = frozenset()
    # The run's behaviors that use self-play. None where the config does not say.
    self_players: frozenset[str] | None = None

    def get(self, key: str) -> Any:
        """A setting by its dotted key or its short name, such as `beta`. None if it is unknown."""
        return self.values.get(MOVED_KEYS.get(key, key), self.values.get(key))

    def number(self, key: str) -> float | None:
        """A setting as a finite number. None if it is unknown, or is no number."""
        return as_number(self.get(key))

    def has_section(self, name: str) -> bool:
        return any(key.startswith(f"{name}.") for key in self.values)

    @property
    def trainer_type(self) -> str | None:
        return str(self.values["trainer_type"]).lower() if self.values.get("trainer_type") else None

    @property
    def max_steps(self) -> float | None:
        steps = self.number("max_steps") or self.number("total_timesteps")
        return steps if steps and steps > 0 else None

    def is_budget_used(self, step: float, share_short: float = 0) -> bool:
        """Whether a run at this step has used up `max_steps`, in that no further summary fits.

        Where `summary_freq` is unknown, the run may be short of its budget by the share `share_short`.
        """
        budget = self.max_steps
        if budget is None:
            return False
        return step + (self.number("summary_freq") or share_short * budget or 1) > budget


def as_number(value: Any) -> float | None:
    """The value as a finite number, if it is one. PyYAML reads `3e-4` as text, and the trainer converts it."""
    try:
        result = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return result if math.isfinite(result) and not isinstance(value, bool) else None


def as_mapping(value: Any) -> dict[str, Any]:
    """The value as a section with text keys. Empty if it is anything else."""
    return {str(key): item for key, item in value.items()} if isinstance(value, Mapping) else {}


def flatten(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Turns nested settings into one mapping with dotted keys, with numbers as numbers however they were written."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = _plain(value)
    return flat


def _plain(value: Any) -> float | str | None:
    """A single value in the one form that compares equal however it was written."""
    if value is None or isinstance(value, bool):
        return value
    figure = as_number(value)
    if figure is None:
        return str(value)
    return int(figure) if figure.is_integer() and abs(figure) < 1e15 else figure


def modernise(flat: Mapping[str, Any]) -> dict[str, Any]:
    """The same settings, with the flat keys of releases before 0.17 under today's names."""
    return {MOVED_KEYS.get(key, key): value for key, value in flat.items()}

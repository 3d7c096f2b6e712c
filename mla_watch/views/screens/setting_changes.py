"""A setting that differs between two runs, in words."""

from typing import Any

from mla_watch.model.wording import as_typed
from mla_watch.runs.differences.settings import Difference

# These say nothing without their section.
VAGUE_NAMES = ("strength", "gamma", "value", "threshold")
# The game's arguments may be secret, and a path is long.
NEVER_SHOWN = ("env_args", "env_path", "demo_path")


def brief(difference: Difference) -> str:
    """A difference in a few words, as in `beta 0.005 to 0.01`."""
    name = difference.name
    if name in NEVER_SHOWN:
        return f"other {name}"
    if name in VAGUE_NAMES:
        name = ".".join(difference.key.split(".")[-2:])
    return f"{name} {as_yaml(difference.old)} to {as_yaml(difference.new)}"


def as_yaml(value: Any) -> str:
    """A value as the user would write it in a config."""
    if value is None:
        return "unset"
    if isinstance(value, bool):
        return str(value).lower()
    return as_typed(value) if isinstance(value, int | float) else str(value)

"""What is known of a demonstration that was recorded in Unity."""

from collections.abc import Mapping
from dataclasses import dataclass

from mla_watch.model.logs.inspection import Inspection


@dataclass(frozen=True)
class Recording:
    """What the trainer's own loader finds in one `.demo` file. `in_trainer/read_demos.py` writes it."""

    decisions: int = 0
    # In words, and the same for any two that the trainer can use together.
    shapes: str = ""
    has_actions: bool = False
    actions_change: bool = False
    inspection: Inspection | None = None
    # The loader's exception, if it could not read the file.
    error: str | None = None
    is_lfs_pointer: bool = False


@dataclass(frozen=True)
class Neighbours:
    """The recordings that one path leads to. The trainer can use them only if they agree."""

    by_name: Mapping[str, Recording]
    # A folder that no behavior trains on may hold the recordings of several games.
    are_trained_on: bool

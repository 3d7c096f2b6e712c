"""What is known of a demonstration that was recorded in Unity."""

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
class FirstInFolder:
    """The recording that the others of its folder must agree with."""

    name: str
    shapes: str
    # A folder that no behavior trains on may hold the recordings of several games.
    is_trained_on: bool

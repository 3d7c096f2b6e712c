"""The shapes of the observations and actions that a model or a recording was made with."""

from dataclasses import dataclass

Shape = tuple[int, ...]


@dataclass(frozen=True)
class ModelShapes:
    """What an .onnx file takes and gives."""

    # Without the batch.
    observations: tuple[Shape, ...]
    # An old model takes the values of all sensors as one vector.
    is_joined: bool
    # The number of continuous actions, and the branches. None if they could not be read.
    actions: tuple[int, Shape] | None


@dataclass(frozen=True)
class RecordedShapes:
    """What the first decision of a .demo file observed."""

    behavior: str
    observations: tuple[Shape, ...]

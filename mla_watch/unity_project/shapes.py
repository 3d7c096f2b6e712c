"""The shapes in a recording or a model. Both are protobuf, which can be read without its schema."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from google.protobuf.empty_pb2 import Empty
from google.protobuf.internal.decoder import _DecodeVarint  # type: ignore[attr-defined]
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

Shape = tuple[int, ...]
DAMAGE = (OSError, DecodeError, IndexError, TypeError, ValueError)
# A recording opens with a header of this length. Its first decision is within the next figure, even with cameras.
HEADER_BYTES, FIRST_BYTES = 33, 4 * 10**6


@dataclass(frozen=True)
class RecordedShapes:
    behavior: str
    observations: tuple[Shape, ...]


def recorded_shapes(path: Path) -> RecordedShapes | None:
    """None if it is no whole recording."""
    try:
        with path.open("rb") as file:
            data = file.read(FIRST_BYTES)
        size, start = _DecodeVarint(data, HEADER_BYTES)
        brain = data[start : start + size]
        size, start = _DecodeVarint(data, start + size)
        # The numbers are those of brain_name; of agent_info and its observations; and of shape.
        name = _at(brain, 7)[0].decode().partition("?")[0]
        shapes = (_numbers(_at(each, 1)) for each in _at(data[start : start + size], 1, 13))
        return RecordedShapes(name, tuple(shapes))
    except DAMAGE:
        return None


def model_inputs(path: Path) -> dict[str, Shape] | None:
    """Of an .onnx file, by name and without the batch. None if it is no model."""
    try:
        # The numbers are those of graph and input; of name; and of type, tensor_type, shape, dim and dim_value.
        inputs = {_at(each, 1)[0].decode(): _at(each, 2, 1, 2, 1) for each in _at(path.read_bytes(), 7, 11)}
        return {name: tuple(sum(_at(each, 1)) for each in sides[1:]) for name, sides in inputs.items()} or None
    except DAMAGE:
        return None


def _at(message: bytes, *numbers: int) -> list[Any]:
    found = [message]
    for number in numbers:
        fields = (field for each in found for field in cast(Any, UnknownFieldSet(Empty.FromString(each))))
        found = [field.data for field in fields if field.field_number == number]
    return found


def _numbers(packed: list[Any]) -> Shape:
    found, data, position = [], b"".join(packed), 0
    while position < len(data):
        value, position = _DecodeVarint(data, position)
        found.append(value)
    return tuple(found)

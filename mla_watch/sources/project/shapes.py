"""The shapes in a recording or a model. Both are protobuf, which can be read without its schema."""

import re
import struct
from dataclasses import dataclass
from operator import methodcaller
from pathlib import Path
from typing import Any, cast

from google.protobuf.empty_pb2 import Empty
from google.protobuf.internal.decoder import _DecodeVarint  # type: ignore[attr-defined]
from google.protobuf.message import DecodeError

try:
    from google.protobuf.unknown_fields import UnknownFieldSet
except ImportError:
    # protobuf 3.20, which the trainer pins, has them on the message.
    UnknownFieldSet = methodcaller("UnknownFields")  # type: ignore[assignment,misc]

Shape = tuple[int, ...]
DAMAGE = (OSError, DecodeError, IndexError, TypeError, ValueError, OverflowError, AttributeError, struct.error)
# A recording opens with a header of this length. Its first decision is within the next figure, even with cameras.
HEADER_BYTES, FIRST_BYTES = 33, 4 * 10**6
OBSERVATION = re.compile(r"obs_\d+|vector_observation|visual_observation_\d+")
CONSTANTS = (b"version_number", b"continuous_action_output_shape", b"discrete_action_output_shape")
# A model of an earlier version has only the sum of its branches.
LISTS_BRANCHES = 3


@dataclass(frozen=True)
class ModelShapes:
    # Without the batch.
    observations: tuple[Shape, ...]
    # An old model takes the values of all sensors as one vector.
    is_joined: bool
    # The number of continuous actions, and the branches. None if they could not be read.
    actions: tuple[int, Shape] | None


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


def model_shapes(model: bytes) -> ModelShapes | None:
    """Of an .onnx file. None if it is no model of ML-Agents."""
    try:
        # The numbers are those of graph; of input and name; and of type, tensor_type, shape, dim and dim_value.
        (graph,) = _at(model, 7)
        sides = {_at(each, 1)[0].decode(): _at(each, 2, 1, 2, 1) for each in _at(graph, 11)}
        inputs = {name: tuple(sum(_at(each, 1)) for each in found[1:]) for name, found in sides.items()}
        observations = tuple(shape for name, shape in inputs.items() if OBSERVATION.fullmatch(name))
        if not observations:
            return None
        return ModelShapes(observations, "vector_observation" in inputs, _actions(graph))
    except DAMAGE:
        return None


def _actions(graph: bytes) -> tuple[int, Shape] | None:
    """The trainer writes them as outputs that are constant."""
    # The numbers are those of initializer and name; and of node, input, output, op_type, attribute and its tensor.
    tensors = {name: each for each in _at(graph, 5) for name in _at(each, 8)}
    for node in _at(graph, 1):
        if (kind := _at(node, 4)) == [b"Constant"]:
            tensors |= {_at(node, 2)[0]: each for each in _at(node, 5, 5)}
        elif kind == [b"Identity"] and (source := _at(node, 1)[0]) in tensors:
            tensors[_at(node, 2)[0]] = tensors[source]
    outputs = set(_at(graph, 12, 1))
    version, continuous, branches = (_floats(tensors[name]) if name in tensors else () for name in CONSTANTS)
    is_read = all(
        found or name not in outputs for name, found in zip(CONSTANTS[1:], (continuous, branches), strict=True)
    )
    return (sum(continuous), branches) if is_read and version and version[0] >= LISTS_BRANCHES else None


def _floats(tensor: bytes) -> Shape:
    # The numbers are those of data_type, where 1 is float; and of raw_data.
    data = b"".join(_at(tensor, 9)) if _at(tensor, 2) == [1] else b""
    return tuple(round(value) for (value,) in struct.iter_unpack("<f", data))


def _at(message: bytes, *numbers: int) -> list[Any]:
    found = [message]
    for number in numbers:
        # In protobuf 3.20, the fields last only as long as their message.
        messages = [Empty.FromString(each) for each in found]
        fields = (field for each in messages for field in cast(Any, UnknownFieldSet(each)))
        found = [field.data for field in fields if field.field_number == number]
    return found


def _numbers(packed: list[Any]) -> Shape:
    found, data, position = [], b"".join(packed), 0
    while position < len(data):
        value, position = _DecodeVarint(data, position)
        found.append(value)
    return tuple(found)

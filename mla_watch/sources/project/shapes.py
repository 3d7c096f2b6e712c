"""The shapes in a recording or a model. Both are protobuf, which can be read without its schema."""

import re
import struct
from operator import methodcaller
from pathlib import Path
from typing import Any, cast

from google.protobuf.empty_pb2 import Empty
from google.protobuf.internal.decoder import _DecodeVarint  # type: ignore[attr-defined]
from google.protobuf.message import DecodeError

from mla_watch.model.project.shapes import ModelShapes, RecordedShapes, Shape

try:
    from google.protobuf.unknown_fields import UnknownFieldSet
except ImportError:
    # protobuf 3.20, which the trainer pins, has them on the message.
    UnknownFieldSet = methodcaller("UnknownFields")  # type: ignore[assignment,misc]

DAMAGE = (OSError, DecodeError, IndexError, TypeError, ValueError, OverflowError, AttributeError, struct.error)
# A recording opens with a header of this length.
HEADER_BYTES = 33
# Its first decision ends within this many, even with cameras.
FIRST_BYTES = 4 * 10**6
OBSERVATION = re.compile(r"obs_\d+|vector_observation|visual_observation_\d+")
VERSION = b"version_number"
CONTINUOUS = b"continuous_action_output_shape"
BRANCHES = b"discrete_action_output_shape"
# A model of an earlier version has only the sum of its branches.
LISTS_BRANCHES = 3


def recorded_shapes(path: Path) -> RecordedShapes | None:
    """The behavior's name and the observations' shapes in a .demo file. None if it is no whole recording."""
    try:
        with path.open("rb") as file:
            data = file.read(FIRST_BYTES)
        size, start = _DecodeVarint(data, HEADER_BYTES)
        brain = data[start : start + size]
        size, start = _DecodeVarint(data, start + size)
        # The numbers are those of brain_name; of agent_info and its observations; and of shape.
        name = _at(brain, 7)[0].decode().partition("?")[0]
        shapes = (_numbers(_at(observation, 1)) for observation in _at(data[start : start + size], 1, 13))
        return RecordedShapes(name, tuple(shapes))
    except DAMAGE:
        return None


def model_shapes(model: bytes) -> ModelShapes | None:
    """The shapes of the observations and actions of an .onnx model. None if it is no model of ML-Agents."""
    try:
        # The numbers are those of graph; of input and name; and of type, tensor_type, shape, dim and dim_value.
        (graph,) = _at(model, 7)
        dimensions = {_at(given, 1)[0].decode(): _at(given, 2, 1, 2, 1) for given in _at(graph, 11)}
        inputs = {name: tuple(sum(_at(side, 1)) for side in sides[1:]) for name, sides in dimensions.items()}
        observations = tuple(shape for name, shape in inputs.items() if OBSERVATION.fullmatch(name))
        if not observations:
            return None
        return ModelShapes(observations, "vector_observation" in inputs, _actions(graph))
    except DAMAGE:
        return None


def _actions(graph: bytes) -> tuple[int, Shape] | None:
    """A model's number of continuous actions and its branch sizes, or None if it does not state them.

    The trainer writes them as outputs that are constant.
    """
    # The numbers are those of initializer and name; and of node, input, output, op_type, attribute and its tensor.
    tensors = {name: tensor for tensor in _at(graph, 5) for name in _at(tensor, 8)}
    for node in _at(graph, 1):
        kind = _at(node, 4)
        if kind == [b"Constant"]:
            tensors |= {_at(node, 2)[0]: tensor for tensor in _at(node, 5, 5)}
        elif kind == [b"Identity"] and _at(node, 1)[0] in tensors:
            tensors[_at(node, 2)[0]] = tensors[_at(node, 1)[0]]
    values = {name: _floats(tensors.get(name, b"")) for name in (VERSION, CONTINUOUS, BRANCHES)}
    outputs = _at(graph, 12, 1)
    if any(name in outputs and not values[name] for name in (CONTINUOUS, BRANCHES)):
        return None
    if not values[VERSION] or values[VERSION][0] < LISTS_BRANCHES:
        return None
    return sum(values[CONTINUOUS]), values[BRANCHES]


def _floats(tensor: bytes) -> Shape:
    """The values of an ONNX tensor of floats, rounded to whole numbers. Empty for any other tensor."""
    # The numbers are those of data_type, where 1 is float; and of raw_data.
    data = b"".join(_at(tensor, 9)) if _at(tensor, 2) == [1] else b""
    return tuple(round(value) for (value,) in struct.iter_unpack("<f", data))


def _at(message: bytes, *numbers: int) -> list[Any]:
    """The values at the end of this path of field numbers."""
    found = [message]
    for number in numbers:
        # In protobuf 3.20, the fields last only as long as their message.
        messages = [Empty.FromString(data) for data in found]
        fields = (field for parsed in messages for field in cast(Any, UnknownFieldSet(parsed)))
        found = [field.data for field in fields if field.field_number == number]
    return found


def _numbers(packed: list[Any]) -> Shape:
    """The whole numbers of a packed field."""
    data = b"".join(packed)
    found = []
    position = 0
    while position < len(data):
        value, position = _DecodeVarint(data, position)
        found.append(value)
    return tuple(found)

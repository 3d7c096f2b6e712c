"""Decodes the bytes of one event file into entries."""

import re
import struct
from functools import lru_cache
from typing import Any

from google.protobuf.message import DecodeError
from tensorboard.compat.proto import types_pb2
from tensorboard.compat.proto.event_pb2 import Event

from mla_watch.model.logs.entries import Damage, Entry, HistogramSummary, Text

from .records import RecordSplitter

# The bytes by which protobuf marks these fields.
WALL_TIME_FIELD = 0x09
STEP_FIELD = 0x10
VALUE_FIELD = b"\x15"
# By an event's length, what unpacks it to the first byte, the time, what holds the step and the tag, and the value.
# Longer events go to protobuf.
SCALAR_BY_LENGTH = {length: struct.Struct(f"<Bd{length - 13}sf").unpack for length in range(14, 256)}
FLOAT = struct.Struct("<f")
# The name of the first node of a network's graph.
FIRST_NODE = re.compile(rb"(?s)\n[\x80-\xff]*[\x00-\x7f]\n.([\w/]+)")
# A shape is the bytes of a scalar event between its step and its value. So many are remembered.
MAX_SHAPES = 20_000
# For each type of tensor, the field that lists its values, and how to unpack one from its raw bytes.
NUMBER_TYPES = {
    types_pb2.DT_FLOAT: ("float_val", FLOAT),
    types_pb2.DT_DOUBLE: ("double_val", struct.Struct("<d")),
    types_pb2.DT_INT32: ("int_val", struct.Struct("<i")),
    types_pb2.DT_INT64: ("int64_val", struct.Struct("<q")),
}


class EventDecoder:
    """Turns the bytes of one event file into entries, however they are chunked.

    A scalar event is a time, a step, a tag and four bytes of value. Protobuf parses the bytes around each tag once.
    Later events with the same bytes need only their numbers read, which is several times faster.
    """

    def __init__(self, file: str) -> None:
        self._file = file
        self._records = RecordSplitter()
        self._tag_by_shape: dict[bytes, str] = {}

    def feed(self, chunk: bytes) -> list[Entry]:
        """The entries that these next bytes complete."""
        entries: list[Entry] = []
        for stretch in self._records.feed(chunk):
            if isinstance(stretch, str):
                entries.append(Damage(self._file, stretch))
            else:
                entries += self._decode(stretch)
        return entries

    def _decode(self, payloads: list[bytes]) -> list[Entry]:
        """The entries in these records. Plain scalars are unpacked directly, and the rest go to protobuf."""
        entries: list[Entry] = []
        tag_of = self._tag_by_shape.get
        step = 0
        step_bytes = b""
        for payload in payloads:
            unpack = SCALAR_BY_LENGTH.get(len(payload))
            if unpack:
                first, wall_time, middle, value = unpack(payload)
                if not (step_bytes and middle.startswith(step_bytes)):
                    step, step_bytes = _read_step(middle)
                shape = middle.removeprefix(step_bytes)
                if first == WALL_TIME_FIELD and (tag := tag_of(shape) or self._learn(shape)):
                    entries.append((tag, step, wall_time, value))
                    continue
            try:
                entries += _entries(Event.FromString(payload))
            except (DecodeError, UnicodeDecodeError):
                entries.append(Damage(self._file, "has a record that is not an event"))
        return entries

    def _learn(self, shape: bytes) -> str | None:
        """The tag of a shape that is new in this file. None if it is not that of a plain scalar."""
        if not shape.endswith(VALUE_FIELD):
            return None
        tag = _plain_tag(shape)
        if tag and len(self._tag_by_shape) < MAX_SHAPES:
            self._tag_by_shape[shape] = tag
        return tag


@lru_cache(MAX_SHAPES)
def _plain_tag(shape: bytes) -> str | None:
    """The tag, if these bytes and a value make a summary of one scalar and nothing else."""
    whole = shape + FLOAT.pack(1)
    try:
        tag: str = Event.FromString(whole).summary.value[0].tag
    except (DecodeError, UnicodeDecodeError, IndexError):
        return None
    return tag if Event(summary={"value": [{"tag": tag, "simple_value": 1}]}).SerializeToString() == whole else None


def _read_step(middle: bytes) -> tuple[int, bytes]:
    """The step at the start of these bytes of an event, and the bytes that encode it. A step of 0 has none."""
    step = 0
    if middle[0] == STEP_FIELD:
        for index, byte in enumerate(middle[1:10]):
            step |= (byte & 0x7F) << 7 * index
            if byte < 0x80:
                return step, middle[: index + 2]
    return 0, b""


def _entries(event: Any) -> list[Entry]:
    """The entries in an event that protobuf has parsed."""
    entries: list[Entry] = []
    step = event.step
    wall_time = event.wall_time
    # A log that holds only a network can still say what wrote it.
    first_node = event.graph_def and FIRST_NODE.match(event.graph_def)
    if first_node:
        entries.append(Text(f"graph/{first_node[1].decode()}", ""))
    for item in event.summary.value[:]:
        kind = item.WhichOneof("value")
        tag = item.tag
        if kind == "simple_value":
            entries.append((tag, step, wall_time, item.simple_value))
        elif kind == "histo":
            bars = item.histo
            entries.append(
                HistogramSummary(tag, step, wall_time, bars.num, bars.min, bars.max, bars.sum, bars.sum_squares)
            )
        elif kind == "tensor" and item.tensor.dtype == types_pb2.DT_STRING:
            entries.append(Text(tag, _text(item.tensor)))
        elif kind == "tensor" and (number := _number(item.tensor)) is not None:
            entries.append((tag, step, wall_time, number))
    return entries


def _text(tensor: Any) -> str:
    """The text in a tensor of strings, a line for each cell. A table of two columns becomes `key: value` lines."""
    cells = [cell.decode(errors="replace") for cell in tensor.string_val]
    if [dimension.size for dimension in tensor.tensor_shape.dim][1:] == [2]:
        return "\n".join(f"{key}: {value}" for key, value in zip(cells[::2], cells[1::2], strict=False))
    return "\n".join(cells)


def _number(tensor: Any) -> float | None:
    """The value of a tensor that holds just one number. None for any other tensor."""
    if tensor.dtype not in NUMBER_TYPES or any(dimension.size != 1 for dimension in tensor.tensor_shape.dim):
        return None
    field, packed = NUMBER_TYPES[tensor.dtype]
    if len(tensor.tensor_content) == packed.size:
        return float(packed.unpack(tensor.tensor_content)[0])
    values = getattr(tensor, field)
    return float(values[0]) if len(values) == 1 else None

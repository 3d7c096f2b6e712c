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
WALL_TIME_FIELD, STEP_FIELD, VALUE_FIELD = 0x09, 0x10, b"\x15"
# To the first byte, the time, what holds the step and the tag, and the value. Longer events go to protobuf.
SCALAR_BY_LENGTH = {length: struct.Struct(f"<Bd{length - 13}sf").unpack for length in range(14, 256)}
FLOAT = struct.Struct("<f")
FIRST_NODE = re.compile(rb"(?s)\n[\x80-\xff]*[\x00-\x7f]\n.([\w/]+)")
MAX_SHAPES = 20_000
NUMBER_TYPES = {
    types_pb2.DT_FLOAT: ("float_val", FLOAT),
    types_pb2.DT_DOUBLE: ("double_val", struct.Struct("<d")),
    types_pb2.DT_INT32: ("int_val", struct.Struct("<i")),
    types_pb2.DT_INT64: ("int64_val", struct.Struct("<q")),
}


class EventDecoder:
    """A scalar event is a time, a step, a tag and four bytes of value.

    Protobuf parses the bytes around each tag once. Later events with the same bytes need only their numbers read,
    which is several times faster.
    """

    def __init__(self, file: str) -> None:
        self._file = file
        self._records = RecordSplitter()
        self._tag_by_shape: dict[bytes, str] = {}

    def feed(self, chunk: bytes) -> list[Entry]:
        entries: list[Entry] = []
        for stretch in self._records.feed(chunk):
            entries += [Damage(self._file, stretch)] if isinstance(stretch, str) else self._decode(stretch)
        return entries

    def _decode(self, payloads: list[bytes]) -> list[Entry]:
        entries: list[Entry] = []
        tag_of = self._tag_by_shape.get
        step, step_bytes = 0, b""
        for payload in payloads:
            if unpack := SCALAR_BY_LENGTH.get(len(payload)):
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
        if shape.endswith(VALUE_FIELD) and (tag := _plain_tag(shape)):
            if len(self._tag_by_shape) < MAX_SHAPES:
                self._tag_by_shape[shape] = tag
            return tag
        return None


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
    """The step, and its bytes. They are left out when it is 0."""
    step = 0
    if middle[0] == STEP_FIELD:
        for index, byte in enumerate(middle[1:10]):
            step |= (byte & 0x7F) << 7 * index
            if byte < 0x80:
                return step, middle[: index + 2]
    return 0, b""


def _entries(event: Any) -> list[Entry]:
    entries: list[Entry] = []
    step, wall_time = event.step, event.wall_time
    # A log that holds only a network can still say what wrote it.
    if event.graph_def and (first_node := FIRST_NODE.match(event.graph_def)):
        entries.append(Text(f"graph/{first_node[1].decode()}", ""))
    for item in event.summary.value[:]:
        kind, tag = item.WhichOneof("value"), item.tag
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
    cells = [cell.decode(errors="replace") for cell in tensor.string_val]
    if [dimension.size for dimension in tensor.tensor_shape.dim][1:] == [2]:
        return "\n".join(f"{key}: {value}" for key, value in zip(cells[::2], cells[1::2], strict=False))
    return "\n".join(cells)


def _number(tensor: Any) -> float | None:
    if tensor.dtype not in NUMBER_TYPES or any(dimension.size != 1 for dimension in tensor.tensor_shape.dim):
        return None
    field, packed = NUMBER_TYPES[tensor.dtype]
    if len(tensor.tensor_content) == packed.size:
        return float(packed.unpack(tensor.tensor_content)[0])
    values = getattr(tensor, field)
    return float(values[0]) if len(values) == 1 else None

"""Decodes the bytes of one event file into entries."""

import re
import struct
from collections.abc import Iterator
from typing import Any

from google.protobuf.message import DecodeError
from tensorboard.compat.proto import types_pb2
from tensorboard.compat.proto.event_pb2 import Event

from .entries import Damage, Entry, HistogramSummary, Text
from .records import RecordSplitter

WALL_TIME = struct.Struct("<xd")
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

    Protobuf parses the first of each tag. Later ones with the same bytes around the tag need only
    their numbers read, which is several times faster.
    """

    def __init__(self, file: str) -> None:
        self._file = file
        self._records = RecordSplitter()
        self._tag_by_shape: dict[bytes, str] = {}

    def feed(self, chunk: bytes) -> list[Entry]:
        entries: list[Entry] = []
        add, tag_of = entries.append, self._tag_by_shape.get
        wall_time, value = WALL_TIME.unpack_from, FLOAT.unpack_from
        step, step_bytes, shape_at = 0, b"\x2a", 9
        for payload in self._records.feed(chunk):
            if isinstance(payload, str):
                add(Damage(self._file, payload))
                continue
            if not payload.startswith(step_bytes, 9):
                step, shape_at = _read_step(payload)
                step_bytes = payload[9:shape_at] + b"\x2a"
            if (tag := tag_of(payload[shape_at:-4])) is not None and payload[0] == 9:
                add((tag, step, wall_time(payload)[0], value(payload, len(payload) - 4)[0]))
            else:
                entries += self._parse(payload, shape_at)
        return entries

    def _parse(self, payload: bytes, shape_at: int) -> list[Entry]:
        try:
            event = Event.FromString(payload)
            entries = list(_entries(event))
        except (DecodeError, UnicodeDecodeError):
            return [Damage(self._file, "has a record that is not an event")]
        if len(entries) == 1 and isinstance(entries[0], tuple) and len(self._tag_by_shape) < MAX_SHAPES:
            tag = entries[0][0]
            plain = Event(summary={"value": [{"tag": tag, "simple_value": 1}]}).SerializeToString()
            if plain[:-4] == payload[shape_at:-4]:
                self._tag_by_shape[plain[:-4]] = tag
        return entries


def _read_step(payload: bytes) -> tuple[int, int]:
    """The step, which is left out when 0, and where the rest of the event starts."""
    step = 0
    if payload[9:10] == b"\x10":
        for index, byte in enumerate(payload[10:19]):
            step |= (byte & 0x7F) << 7 * index
            if byte < 0x80:
                return step, 11 + index
    return 0, 9


def _entries(event: Any) -> Iterator[Entry]:
    # A log that holds only a network can still say what wrote it.
    if event.graph_def and (first_node := FIRST_NODE.match(event.graph_def)):
        yield Text(f"graph/{first_node[1].decode()}", "")
    for item in event.summary.value:
        kind, tag = item.WhichOneof("value"), item.tag
        if kind == "simple_value":
            yield tag, event.step, event.wall_time, item.simple_value
        elif kind == "histo":
            bars = item.histo
            yield HistogramSummary(
                tag, event.step, event.wall_time, bars.num, bars.min, bars.max, bars.sum, bars.sum_squares
            )
        elif kind == "tensor" and item.tensor.dtype == types_pb2.DT_STRING:
            yield Text(tag, _text(item.tensor))
        elif kind == "tensor" and (number := _number(item.tensor)) is not None:
            yield tag, event.step, event.wall_time, number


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

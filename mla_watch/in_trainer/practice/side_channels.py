"""Reads and writes what travels beside the steps: environment parameters, the engine's settings and statistics."""

from __future__ import annotations

import random
import struct
import uuid
from collections.abc import Iterable, Iterator
from typing import Any

from mlagents_envs.side_channel.incoming_message import IncomingMessage
from mlagents_envs.side_channel.outgoing_message import OutgoingMessage

PARAMETERS = uuid.UUID("534c891e-810f-11ea-a9d0-822485860400").bytes_le
ENGINE = uuid.UUID("e951342c-4f7e-11ea-b238-784f4387d1f7").bytes_le
STATS = uuid.UUID("a1d8f7b7-cec8-50f9-b78b-d3e165a78520").bytes_le
# Before each message: its channel and its length.
HEADER = struct.Struct("<16si")

# The trainer's codes for a kind of parameter, of sampler, of engine setting and of aggregation.
CONSTANT = 0
GAUSSIAN = 1
MULTI_RANGE = 2
WINDOW = 0
TIME_SCALE = 2
CAPTURE_FRAME_RATE = 4
SUM = 2


def read_parameters(data: bytes) -> Iterator[tuple[str, float]]:
    """The name and the value of each environment parameter."""
    for body in _messages_of(PARAMETERS, data):
        yield body.read_string(), _read_value(body)


def read_engine_settings(data: bytes) -> dict[str, Any]:
    """The engine settings that the trainer has sent, out of `window`, `time_scale` and `capture_frame_rate`."""
    settings: dict[str, Any] = {}
    for body in _messages_of(ENGINE, data):
        kind = body.read_int32()
        if kind == WINDOW:
            settings["window"] = (body.read_int32(), body.read_int32())
        elif kind == TIME_SCALE:
            settings["time_scale"] = body.read_float32()
        elif kind == CAPTURE_FRAME_RATE:
            settings["capture_frame_rate"] = body.read_int32()
    return settings


def write_stats(stats: Iterable[tuple[str, float]]) -> bytes:
    """Encode named statistics for the side channel, as `StatsRecorder` sends values that are to be summed."""
    data = bytearray()
    for name, value in stats:
        message = OutgoingMessage()
        message.write_string(name)
        message.write_float32(value)
        message.write_int32(SUM)
        data += HEADER.pack(STATS, len(message.buffer)) + message.buffer
    return bytes(data)


def _messages_of(wanted: bytes, data: bytes) -> Iterator[Any]:
    """The messages of one channel, out of the bytes that all side channels share."""
    end = 0
    while end < len(data):
        channel, length = HEADER.unpack_from(data, end)
        start = end + HEADER.size
        end = start + length
        if channel == wanted:
            yield IncomingMessage(data[start:end])


def _read_value(body: Any) -> float:
    """Read an environment parameter's value: a constant, or one draw from a sampler."""
    if body.read_int32() == CONSTANT:
        return float(body.read_float32())
    rng = random.Random(body.read_int32())
    sampler = body.read_int32()
    if sampler == MULTI_RANGE:
        return rng.uniform(*body.read_float32_list()[:2])
    draw = rng.gauss if sampler == GAUSSIAN else rng.uniform
    return draw(body.read_float32(), body.read_float32())

"""Reads the environment parameters out of the trainer's side channel data."""

from __future__ import annotations

import random
import struct
import uuid
from collections.abc import Iterator
from typing import Any

from mlagents_envs.side_channel.incoming_message import IncomingMessage

CHANNEL = uuid.UUID("534c891e-810f-11ea-a9d0-822485860400").bytes_le


def read_parameters(data: bytes) -> Iterator[tuple[str, float]]:
    offset = 0
    while offset < len(data):
        channel, length = struct.unpack_from("<16si", data, offset)
        body = IncomingMessage(data[offset + 20 : offset + 20 + length])
        offset += 20 + length
        if channel == CHANNEL:
            yield body.read_string(), _read_value(body)


def _read_value(body: Any) -> float:
    """A constant, or one draw from a sampler."""
    if body.read_int32() == 0:
        return float(body.read_float32())
    rng, sampler = random.Random(body.read_int32()), body.read_int32()
    if sampler == 2:
        return rng.uniform(*body.read_float32_list()[:2])
    return (rng.gauss if sampler == 1 else rng.uniform)(body.read_float32(), body.read_float32())

"""Sensors with the names and the layout that Unity gives them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from .interface import Sensor


def vector_sensor(space_size: int) -> Sensor:
    return Sensor(f"VectorSensor_size{space_size}", (space_size,))


def stacking_sensor(sensor: Sensor, stacked: int) -> Sensor:
    return replace(sensor, name=f"StackingSensor_size{stacked}_{sensor.name}", stacked=stacked)


class Disc(NamedTuple):
    """Something for a ray to hit, as seen from the agent."""

    x: float
    y: float
    radius: float
    tag: str


class RaySensor:
    """A flat stand-in for Unity's ray perception sensor.

    Each ray is a flag for each detectable tag, a flag for no hit, and the share of its length up to the hit.
    """

    def __init__(self, tags: Sequence[str], rays_per_direction: int, max_degrees: float, length: float) -> None:
        self._tags = tags
        self._length = length
        # The one straight ahead comes first, then right and left in turn.
        turns = [0, *(side * ray for ray in range(1, rays_per_direction + 1) for side in (-1, 1))]
        angles = [math.radians(90 + turn * max_degrees / rays_per_direction) for turn in turns]
        self._directions = [(math.cos(angle), math.sin(angle)) for angle in angles]
        self.sensor = Sensor("RayPerceptionSensor", (len(angles) * (len(tags) + 2),))

    def perceive(self, discs: Sequence[Disc]) -> list[float]:
        """What the rays read, among those discs."""
        values: list[float] = []
        for right, up in self._directions:
            nearest = self._length
            hit = None
            for x, y, radius, tag in discs:
                along = x * right + y * up
                aside = x * up - y * right
                if along > 0 and abs(aside) < radius:
                    distance = max(0.0, along - math.sqrt(radius**2 - aside**2))
                    if distance < nearest:
                        nearest = distance
                        hit = tag
            values += [*(float(hit == tag) for tag in self._tags), float(hit is None), nearest / self._length]
        return values

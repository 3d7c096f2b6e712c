"""A bounded sample of decisions."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Sequence

import numpy as np

if TYPE_CHECKING:
    Array = np.ndarray[Any, Any]

LEAST_CAPACITY = 200
MOST_DECISIONS = 8000
MOST_NUMBERS = 1_050_000
# Sums of 32-bit floats that differ by this share are the same reward.
SAME_REWARD = 1e-4
# A picture is kept as the brightness of this many bands across, and as many down. Anything that moves changes some.
BANDS = 12
# Those bands, and its darkest and brightest value.
PICTURE_WIDTH = 2 * BANDS + 2
# From this many pixels across, every second one is enough.
LARGE_PICTURE = 64
# How Unity names a sensor that it stacks.
STACKED = re.compile(r"StackingSensor_size([1-9]\d{0,3})_")


@dataclass(frozen=True)
class SensorSpec:
    """A sensor as the trainer knows it, and how its observations become rows of numbers."""

    name: str
    shape: tuple[int, ...]

    @property
    def is_picture(self) -> bool:
        """Whether the sensor is a camera or a grid."""
        return len(self.shape) == 3

    @cached_property
    def stacked(self) -> int:
        """How many decisions' values it holds, one after the other."""
        match = STACKED.match(self.name)
        if not match or len(self.shape) != 1:
            return 1
        count = int(match[1])
        return count if self.shape[0] % count == 0 else 1

    @cached_property
    def width(self) -> int:
        """How many numbers are kept of one observation."""
        return int(self.numbers([np.zeros(self.shape)]).shape[1])

    def newest(self, values: Array) -> Array:
        """The last frame of a stack. The others are old news, or zeros as an episode begins."""
        return values[-(self.shape[0] // self.stacked) :] if self.stacked > 1 else values

    def numbers(self, observations: Sequence[Array]) -> Array:
        """The observations as rows of numbers: the newest frame of a stack, or a picture's extremes and bands."""
        if not self.is_picture:
            rows = np.asarray(observations, np.float32).reshape(len(observations), -1)
            return self.newest(rows.T).T
        pixels = tuple(slice(None, None, 2 if size >= LARGE_PICTURE else 1) for size in self.shape)
        frames = np.asarray([picture[pixels] for picture in observations], np.float32)
        # Channels come first or last, by release, and are the fewest.
        grey = frames.mean(axis=1 + int(np.argmin(self.shape)))
        bands = []
        for profile in (grey.mean(axis=2), grey.mean(axis=1)):
            bands += [band.mean(axis=1) for band in np.array_split(profile, min(BANDS, profile.shape[1]), axis=1)]
        flat = frames.reshape(len(frames), -1)
        return np.stack([flat.min(axis=1), flat.max(axis=1), *bands], axis=1)


def sensors_of(behavior_spec: Any) -> list[SensorSpec]:
    """The sensors in the trainer's `BehaviorSpec`. One with no name goes by its number."""
    return [
        SensorSpec(sensor.name or f"sensor {number}", tuple(sensor.shape))
        for number, sensor in enumerate(behavior_spec.observation_specs)
    ]


def capacity_for(width: int) -> int:
    """How many decisions a sample holds, with so many numbers for each."""
    return max(LEAST_CAPACITY, min(MOST_DECISIONS, MOST_NUMBERS // max(1, width)))


class Sample:
    """A bounded sample of one behavior's decisions, kept as stretches, each of one agent within one episode."""

    def __init__(self, sensors: Sequence[SensorSpec], continuous: int, branches: Sequence[int]) -> None:
        self.sensors = list(sensors)
        self.continuous = continuous
        self.branches = list(branches)
        self.widths = [sensor.width for sensor in sensors]
        self.capacity = capacity_for(sum(self.widths))
        self.decisions = 0
        self._stretches = 0
        self._batches: list[tuple[Array, ...]] = []

    @property
    def is_full(self) -> bool:
        return self.decisions >= self.capacity

    def add(
        self,
        observations: Sequence[Sequence[Array]],
        continuous: Array,
        discrete: Array,
        rewards: Sequence[float],
        free: Array | None = None,
        lengths: Sequence[int] = (),
    ) -> None:
        """Add a stretch of decisions.

        `observations` has each sensor's, for every decision and for the moment after the last.

        Continuous actions are as the game got them. `free` says for each branch whether its mask left a choice. With
        `lengths` these are several stretches, one after the other, each with its own moment after.
        """
        count = len(rewards)
        seen = np.hstack(
            [sensor.numbers([moment[index] for moment in observations]) for index, sensor in enumerate(self.sensors)]
        )
        actions = np.hstack(
            [np.reshape(continuous, (count, self.continuous)), np.reshape(discrete, (count, len(self.branches)))]
        )
        if free is None:
            free = np.ones((count, len(self.branches)), bool)
        lengths = lengths or [count]
        stretch = self._stretches + np.repeat(np.arange(len(lengths)), lengths)
        self._batches.append((seen, actions, np.asarray(rewards, float), free, stretch))
        self.decisions += count
        self._stretches += len(lengths)

    def table(self) -> Table:
        """The whole sample as arrays, with a row for each decision."""
        seen, actions, rewards, free, stretch = (np.concatenate(column) for column in zip(*self._batches))
        # Each stretch has one more observation than decisions.
        rows = np.arange(self.decisions) + stretch
        return Table(
            before=seen[rows], after=seen[rows + 1], actions=actions, rewards=rewards, free=free, stretch=stretch
        )


@dataclass(frozen=True)
class Table:
    """A sample as arrays, with a row for each decision."""

    # The numbers of all sensors, side by side.
    before: Array
    after: Array
    # The continuous ones, and then a column for each branch.
    actions: Array
    rewards: Array
    # For each branch, whether its mask left a choice.
    free: Array
    # The number of the stretch that it belongs to.
    stretch: Array

    @cached_property
    def whole_rewards(self) -> Array:
        """The rewards, with part of a step's cost counted as a whole one.

        An episode begins and ends between two decisions, so its first and last rewards hold less of that cost.
        """
        usual = float(np.median(self.rewards))
        is_usual = np.isclose(self.rewards, usual, rtol=SAME_REWARD, atol=0)
        is_part = ~is_usual & (self.rewards * usual >= 0) & (abs(self.rewards) < abs(usual))
        # More of them than a stretch has ends are rewards in their own right.
        are_parts = is_usual.mean() >= 1 / 2 and is_part.sum() <= 2 * (self.stretch[-1] + 1)
        return np.where(is_usual | (is_part & are_parts), usual, self.rewards)

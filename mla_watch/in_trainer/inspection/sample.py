"""A bounded sample of decisions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Sequence

import numpy as np

if TYPE_CHECKING:
    Array = np.ndarray[Any, Any]

MOST_DECISIONS, MOST_NUMBERS = 8000, 1_050_000
# A picture is kept as the brightness of this many bands across, and as many down. Anything that moves changes some.
BANDS = 12
# From this many pixels across, every second one is enough.
LARGE_PICTURE = 64


@dataclass(frozen=True)
class SensorSpec:
    name: str
    shape: tuple[int, ...]

    @property
    def is_camera(self) -> bool:
        return len(self.shape) == 3

    def numbers(self, observations: Sequence[Array]) -> Array:
        """A row for each observation."""
        if not self.is_camera:
            return np.asarray(observations, np.float32).reshape(len(observations), -1)
        pixels = tuple(slice(None, None, 1 + (size >= LARGE_PICTURE)) for size in self.shape)
        frames = np.asarray([each[pixels] for each in observations], np.float32)
        # Channels come first or last, by release, and are the fewest.
        grey = frames.mean(axis=1 + int(np.argmin(self.shape)))
        profiles = (grey.mean(axis=2), grey.mean(axis=1))
        bands = [part.mean(axis=1) for each in profiles for part in np.array_split(each, min(BANDS, each.shape[1]), 1)]
        flat = frames.reshape(len(frames), -1)
        return np.stack([flat.min(axis=1), flat.max(axis=1), *bands], axis=1)


class Sample:
    """Stretches of decisions, each of one agent within one episode."""

    def __init__(self, sensors: Sequence[SensorSpec], continuous: int, branches: Sequence[int]) -> None:
        self.sensors, self.continuous, self.branches = list(sensors), continuous, list(branches)
        self.widths = [sensor.numbers([np.zeros(sensor.shape)]).shape[1] for sensor in sensors]
        self.capacity = max(200, min(MOST_DECISIONS, MOST_NUMBERS // max(1, sum(self.widths))))
        self.decisions = self._stretches = 0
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
        """`observations` has each sensor's, for every decision and for the moment after the last.

        Continuous actions are as the game got them. `free` says for each branch whether its mask left a choice.
        With `lengths` these are several stretches, one after the other, each with its own moment after.
        """
        count = len(rewards)
        seen = np.hstack([sensor.numbers([each[i] for each in observations]) for i, sensor in enumerate(self.sensors)])
        actions = np.hstack(
            [np.reshape(continuous, (count, self.continuous)), np.reshape(discrete, (count, len(self.branches)))]
        )
        free = np.ones((count, len(self.branches)), bool) if free is None else free
        lengths = lengths or [count]
        stretch = self._stretches + np.repeat(np.arange(len(lengths)), lengths)
        self._batches.append((seen, actions, np.asarray(rewards, float), free, stretch))
        self.decisions, self._stretches = self.decisions + count, self._stretches + len(lengths)

    def table(self) -> Table:
        seen, actions, rewards, free, stretch = (np.concatenate(column) for column in zip(*self._batches))
        # Each stretch has one more observation than decisions.
        rows = np.arange(self.decisions) + stretch
        return Table(seen[rows], seen[rows + 1], actions, rewards, free, stretch)


@dataclass(frozen=True)
class Table:
    """A row for each decision."""

    before: Array
    after: Array
    # The continuous ones, and then a column for each branch.
    actions: Array
    rewards: Array
    free: Array
    stretch: Array

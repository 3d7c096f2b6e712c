"""Sensors, with Unity's names and layouts. Each reads the game through a function."""

import io
import sys
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from PIL import Image

# The trainer's DimensionProperty, by which it chooses an encoder.
PLAIN, SPATIAL, VARIABLE = 1, 2, 4


class Sensor:
    name: str
    shape: tuple[int, ...]
    dimensions: tuple[int, ...] = (PLAIN,)

    def read(self) -> list[float] | bytes:
        raise NotImplementedError

    def reset(self) -> None:
        """An episode has ended."""


class VectorSensor(Sensor):
    def __init__(self, size: int, collect: Callable[[], Iterable[float]]) -> None:
        self.name, self.shape, self._collect = f"VectorSensor_size{size}", (size,), collect

    def read(self) -> list[float]:
        values, (size,) = list(self._collect()), self.shape
        if (count := len(values)) != size:
            amount, cure = ("Fewer", "padded") if count < size else ("More", "truncated")
            line = f"{amount} observations ({count}) made than vector observation size ({size})."
            sys.stderr.write(f"{line} The observations will be {cure}.\n")
        return values[:size] + [0.0] * (size - count)


class RaySensor(Sensor):
    """`cast` gives, for each ray, the tag that it hit and the fraction of its length, or None and 1."""

    def __init__(self, rays: int, tags: Sequence[str], cast: Callable[[], Iterable[tuple[str | None, float]]]) -> None:
        self.name, self.shape = "RayPerceptionSensor", (rays * (len(tags) + 2),)
        self.tags, self._cast = tags, cast

    def read(self) -> list[float]:
        values: list[float] = []
        for hit, fraction in self._cast():
            values += [hit == tag for tag in self.tags]
            values += (hit is None, fraction)
        return values


class BufferSensor(Sensor):
    def __init__(self, most: int, size: int, collect: Callable[[], Iterable[Sequence[float]]]) -> None:
        self.name, self.shape, self.dimensions = "BufferSensor", (most, size), (VARIABLE, PLAIN)
        self._collect = collect

    def read(self) -> list[float]:
        values, count = [value for entity in self._collect() for value in entity], self.shape[0] * self.shape[1]
        return (values + [0.0] * count)[:count]


class CameraSensor(Sensor):
    """`render` gives bytes by height, width and channel. They are sent as one PNG for every three channels."""

    name, dimensions = "CameraSensor", (PLAIN, SPATIAL, SPATIAL)

    def __init__(self, height: int, width: int, channels: int, render: Callable[[], np.ndarray]) -> None:
        self.shape, self._render = (channels, height, width), render

    def read(self) -> bytes:
        channels, height, width = self.shape
        pixels, file = np.zeros((height, width, channels + -channels % 3), np.uint8), io.BytesIO()
        pixels[..., :channels] = self._render()
        for first in range(0, channels, 3):
            Image.fromarray(pixels[..., first : first + 3]).save(file, "PNG", compress_level=1)
        return file.getvalue()


class GridSensor(CameraSensor):
    """`cells` gives each cell's tag, and each detectable tag gets a channel."""

    name = "GridSensor-OneHot"

    def __init__(self, height: int, width: int, tags: Sequence[int], cells: Callable[[], np.ndarray]) -> None:
        super().__init__(height, width, len(tags), lambda: 255 * (cells()[..., None] == tags))


class Stack(Sensor):
    """Of a vector or ray sensor, oldest frame first."""

    def __init__(self, sensor: Sensor, count: int) -> None:
        (size,) = sensor.shape
        self.name, self.shape, self.sensor = f"StackingSensor_size{count}_{sensor.name}", (count * size,), sensor
        self.reset()

    def read(self) -> list[float]:
        frame = self.sensor.read()
        self._frames = self._frames[len(frame) :] + frame
        return self._frames

    def reset(self) -> None:
        self._frames = [0.0] * self.shape[0]

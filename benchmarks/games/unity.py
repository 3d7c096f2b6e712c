"""Unity's components, as in its package 3.0.0: what these games need beyond the practice game's agent and areas."""

import io
import itertools
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from PIL import Image

from mla_watch.in_trainer.practice import agent
from mla_watch.in_trainer.practice.academy import Academy
from mla_watch.in_trainer.practice.agent import Area
from mla_watch.in_trainer.practice.interface import PLAIN, VARIABLE, Behavior, Frame, Sensor
from mla_watch.in_trainer.practice.sensors import stacking_sensor, vector_sensor

PACKAGE_VERSION = "3.0.0"


class SensorComponent:
    """A sensor that reads the game through a function."""

    sensor: Sensor

    def read(self) -> Frame:
        raise NotImplementedError


class VectorSensor(SensorComponent):
    """It pads or truncates to its size, and logs that as Unity does."""

    def __init__(self, size: int, collect: Callable[[], Iterable[float]]) -> None:
        self.sensor = replace(vector_sensor(size), dimensions=(PLAIN,))
        self._collect = collect

    def read(self) -> list[float]:
        values = list(self._collect())
        (size,) = self.sensor.shape
        if len(values) != size:
            amount, cure = ("Fewer", "padded") if len(values) < size else ("More", "truncated")
            line = f"{amount} observations ({len(values)}) made than vector observation size ({size})."
            sys.stderr.write(f"{line} The observations will be {cure}.\n")
        return _fitted(values, size)


class RaySensor(SensorComponent):
    """`cast` gives, for each ray, the tag that it hit and the fraction of its length, or None and 1."""

    def __init__(self, rays: int, tags: Sequence[str], cast: Callable[[], Iterable[tuple[str | None, float]]]) -> None:
        self.sensor = Sensor("RayPerceptionSensor", (rays * (len(tags) + 2),), dimensions=(PLAIN,))
        self.tags = tags
        self._cast = cast

    def read(self) -> list[float]:
        values: list[float] = []
        for hit, fraction in self._cast():
            values += [hit == tag for tag in self.tags]
            values += (hit is None, fraction)
        return values


class BufferSensor(SensorComponent):
    """Up to `most` entities, of `size` values each."""

    def __init__(self, most: int, size: int, collect: Callable[[], Iterable[Sequence[float]]]) -> None:
        self.sensor = Sensor("BufferSensor", (most, size), dimensions=(VARIABLE, PLAIN))
        self._collect = collect

    def read(self) -> list[float]:
        most, size = self.sensor.shape
        return _fitted([value for entity in self._collect() for value in entity], most * size)


class CameraSensor(SensorComponent):
    """`render` gives bytes by height, width and channel. They are sent as one PNG for every three channels."""

    name = "CameraSensor"

    def __init__(self, height: int, width: int, channels: int, render: Callable[[], np.ndarray]) -> None:
        self.sensor = Sensor(self.name, (height, width, channels), is_camera=True)
        self._render = render

    def read(self) -> bytes:
        height, width, channels = self.sensor.shape
        pixels = np.zeros((height, width, channels + -channels % 3), np.uint8)
        pixels[..., :channels] = self._render()
        file = io.BytesIO()
        for first in range(0, channels, 3):
            Image.fromarray(pixels[..., first : first + 3]).save(file, "PNG", compress_level=1)
        return file.getvalue()


class GridSensor(CameraSensor):
    """`cells` gives each cell's tag, and each detectable tag gets a channel."""

    name = "GridSensor-OneHot"

    def __init__(self, height: int, width: int, tags: Sequence[int], cells: Callable[[], np.ndarray]) -> None:
        super().__init__(height, width, len(tags), lambda: 255 * (cells()[..., None] == tags))


class Stack(SensorComponent):
    """The last `count` frames of a vector or ray sensor. The agent keeps them."""

    def __init__(self, component: SensorComponent, count: int) -> None:
        self.sensor = stacking_sensor(component.sensor, count)
        self.component = component

    def read(self) -> Frame:
        return self.component.read()


class Agent(agent.Agent):
    """An agent that is set up as in Unity's Inspector. The attributes have its defaults."""

    space_size = 1
    stacked_vectors = 1
    continuous = 0
    branches: tuple[int, ...] = ()
    team = 0

    def sensor_components(self) -> list[SensorComponent]:
        return []

    def on_episode_begin(self) -> None:
        pass

    def collect_observations(self) -> Iterable[float]:
        return ()

    def forbidden_actions(self) -> Sequence[bool]:
        return [False] * sum(self.branches)

    def on_action_received(self, continuous: Sequence[float], discrete: Sequence[int]) -> None:
        pass

    def read_sensors(self) -> list[Frame]:
        return [component.read() for component in self.components]

    def set_up(self, behavior_name: str) -> None:
        """Make its sensors and its behavior from the attributes."""
        self.components = self.sensor_components()
        if self.space_size:
            vector = VectorSensor(self.space_size, self.collect_observations)
            self.components.append(Stack(vector, self.stacked_vectors) if self.stacked_vectors > 1 else vector)
        self.components.sort(key=lambda component: component.sensor.name.casefold())
        self.behavior = Behavior(
            name=behavior_name,
            sensors=tuple(component.sensor for component in self.components),
            continuous=self.continuous,
            branches=tuple(self.branches),
            team=self.team,
        )


class Group:
    """Unity's SimpleMultiAgentGroup."""

    _ids = itertools.count(1)

    def __init__(self, members: Sequence[Agent]) -> None:
        self._members = members
        group_id = next(self._ids)
        for member in members:
            member.group_id = group_id

    def add_group_reward(self, reward: float) -> None:
        for member in self._members:
            member.group_reward += reward

    def end_group_episode(self, max_step_reached: bool = False) -> None:
        for member in self._members:
            member.end_episode(max_step_reached)


def academy_of(behavior_name: str, areas: Sequence[Area]) -> Academy:
    """A scene whose agents all have that Behavior Name."""
    for area in areas:
        for member in area.agents:
            member.set_up(behavior_name)
    return Academy(areas)


def play(port: int, name: str, make_academy: Callable[[int], Academy]) -> None:
    """Play for the trainer until it hangs up. `make_academy` gets its seed."""
    # Only this needs the trainer's packages.
    from mla_watch.in_trainer.practice import client

    client.play(port, name, make_academy, package_version=PACKAGE_VERSION)


def _fitted(values: list[float], size: int) -> list[float]:
    return values[:size] + [0.0] * (size - len(values))

"""Plays many copies of a task for the trainer, with the flags that it gives a Unity build."""

import argparse
import io
import itertools
import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from gymnasium.spaces import Discrete
from PIL import Image
from practice.client import play
from practice.interface import Action, Behavior, Report, Sensor

from .cases import MISTAKES, TASKS
from .wrappers import make

AGENTS = 32


class GymGame:
    def __init__(self, task: str, mistake: str | None, seed: int) -> None:
        self._seeds = range(seed * AGENTS, (seed + 1) * AGENTS)
        self._envs = [make(task, mistake, own) for own in self._seeds]
        shape, actions = self._envs[0].observation_space.shape, self._envs[0].action_space
        self._is_camera = len(shape) == 3
        name = "CameraSensor" if self._is_camera else f"VectorSensor_size{shape[0]}"
        sensors = (Sensor(name, shape, is_camera=self._is_camera),)
        if isinstance(actions, Discrete):
            self._behavior = Behavior(task, sensors, branches=(int(actions.n),))
        else:
            self._behavior = Behavior(task, sensors, continuous=actions.shape[0])
        self._new_ids = itertools.count()
        self._episode_ids = [0] * AGENTS

    def set_parameter(self, name: str, value: float) -> None:
        """The tasks have none."""

    def reset(self) -> list[Report]:
        return [self._begin(index, seed) for index, seed in enumerate(self._seeds)]

    def step(self, actions: Mapping[int, Action]) -> list[Report]:
        ended, live = [], []
        for index, env in enumerate(self._envs):
            action = actions[self._episode_ids[index]]
            choice = action.discrete_actions[0] if self._behavior.branches else np.array(action.continuous_actions)
            observation, reward, terminated, truncated, _ = env.step(choice)
            report = self._report(index, observation, reward)
            if terminated or truncated:
                report.done, report.max_step_reached = True, not terminated
                ended.append(report)
                report = self._begin(index)
            live.append(report)
        return ended + live

    def _begin(self, index: int, seed: int | None = None) -> Report:
        self._episode_ids[index] = next(self._new_ids)
        return self._report(index, self._envs[index].reset(seed=seed)[0])

    def _report(self, index: int, observation: np.ndarray, reward: float = 0) -> Report:
        values = _png(observation) if self._is_camera else observation.tolist()
        return Report(self._behavior, self._episode_ids[index], [values], float(reward))


def _png(pixels: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--mlagents-port", type=int, default=5004)
    parser.add_argument("-logFile", type=Path)
    parser.add_argument("--task", choices=TASKS, required=True)
    parser.add_argument("--mistake", choices=MISTAKES)
    options, _ = parser.parse_known_args()
    if options.logFile:
        sys.stderr = options.logFile.open("w", encoding="utf-8", buffering=1)
    play(options.mlagents_port, options.task, lambda seed: GymGame(options.task, options.mistake, seed))


if __name__ == "__main__":
    main()

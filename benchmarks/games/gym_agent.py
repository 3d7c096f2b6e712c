"""One of Gymnasium's tasks as an agent. A step of the task is a physics step."""

import numpy as np
from gymnasium.spaces import Discrete

from .mistakes import MISTAKES, TASKS
from .unity import Agent, CameraSensor
from .wrappers import make

PADDING = 3


class GymAgent(Agent):
    def __init__(self, task_name: str, mistake: str | None, seed: int) -> None:
        task = TASKS[task_name]
        self._env = make(task_name, mistake, seed)
        self._mistake = mistake
        self._seed: int | None = seed
        self.decision_period = task.decision_period
        self.max_step = task.max_step * task.decision_period
        self.stacked_vectors = (mistake and MISTAKES[mistake].stack) or task.stack
        size = self._env.observation_space.shape[0]
        self.space_size = {"blank-camera": 0, "padded": size + PADDING}.get(mistake, size)
        if isinstance(actions := self._env.action_space, Discrete):
            self.branches = (int(actions.n),)
        else:
            self.continuous = actions.shape[0]

    def sensor_components(self):
        return [CameraSensor(20, 20, 3, lambda: np.zeros((20, 20, 3)))] if self._mistake == "blank-camera" else []

    def on_episode_begin(self):
        self._seen = self._env.reset(seed=self._seed)[0]
        self._seed = None

    def collect_observations(self):
        return self._seen.tolist()

    def on_action_received(self, continuous, discrete):
        self._seen, reward, terminated, _, _ = self._env.step(discrete[0] if discrete else np.array(continuous))
        self.add_reward(float(reward))
        if terminated:
            self.end_episode()

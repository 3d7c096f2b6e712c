"""Makes a task, sound or with one mistake. It needs Gymnasium, and no trainer."""

import sys

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box
from gymnasium.wrappers import FlattenObservation, TransformAction, TransformObservation, TransformReward

from .mistakes import TASKS, Task

EXCEPTION = """NullReferenceException: Object reference not set to an instance of an object
  at TaskAgent.OnActionReceived (Unity.MLAgents.Actuators.ActionBuffers actions) [0x0001a] in <5f2c9d0e>:0
  at Unity.MLAgents.Agent.AgentStep () [0x00021] in <8b41a7c3>:0
"""


class Puppet(gym.Wrapper):
    """Something else moves the agent. If nothing did, this would be the same as frozen observations."""

    def __init__(self, env: gym.Env, period: int) -> None:
        super().__init__(env)
        self._period = period
        self._steps = 0

    def step(self, action):
        if self._steps % self._period == 0:
            self._action = self.action_space.sample()
        self._steps += 1
        return self.env.step(self._action)


class Frozen(gym.Wrapper):
    """The observations are read only when the episode begins."""

    def reset(self, **options):
        self._first, info = self.env.reset(**options)
        return self._first, info

    def step(self, action):
        return self._first, *self.env.step(action)[1:]


class NeverReset(gym.Wrapper):
    """`OnEpisodeBegin` leaves the scene as it is, so what ended one episode ends the next."""

    _last = None

    def reset(self, **options):
        return self.env.reset(**options) if self._last is None else (self._last, {})

    def step(self, action):
        self._last, *rest = self.env.step(action)
        return self._last, *rest


class Logging(gym.Wrapper):
    """Writes to standard error, which the game points at Unity's log, in some share of the steps."""

    def __init__(self, env: gym.Env, text: str, share: float, rng: np.random.Generator) -> None:
        super().__init__(env)
        self._text = text
        self._share = share
        self._rng = rng

    def step(self, action):
        if self._rng.random() < self._share:
            print(self._text, file=sys.stderr)
        return self.env.step(action)


def make(task_name: str, mistake: str | None = None, seed: int = 0) -> gym.Env:
    """`seed` is for the mistake; the task takes its own in `reset`."""
    task = TASKS[task_name]
    env = FlattenObservation(gym.make(task.gym_id, **task.options).unwrapped)
    env = TransformReward(env, lambda reward: reward * task.reward_scale)
    return _plant(env, task, mistake, np.random.default_rng([seed, 1])) if mistake else env


def _plant(env: gym.Env, task: Task, mistake: str, rng: np.random.Generator) -> gym.Env:
    (size,) = env.observation_space.shape
    period = task.decision_period
    env.action_space.seed(int(rng.integers(2**31)))

    def observing(change, count=size):
        return TransformObservation(env, change, Box(-np.inf, np.inf, (count,), np.float64))

    match mistake:
        case "constant":
            fixed = np.linspace(-0.5, 0.5, size)
            return observing(lambda _: fixed)
        case "frozen" | "frozen-stacked":
            return Frozen(env)
        case "padded" | "blank-camera" | "high-learning-rate" | "low-learning-rate":
            # These are in the agent or the config.
            return env
        case "world-scale":
            return observing(lambda seen: 50 * seen + 300)
        case "noise":
            return observing(lambda _: rng.uniform(-1, 1, size))
        case "no-target":
            return observing(lambda seen: np.delete(seen, task.target), size - len(task.target))
        case "no-actions":
            return Puppet(env, period)
        case "one-action":
            return TransformAction(env, lambda action: np.append(action[:-1], 0), env.action_space)
        case "no-reward":
            return TransformReward(env, lambda _: 0.0)
        case "huge-reward":
            return TransformReward(env, lambda reward: reward + 2000 * (rng.random() < 0.002 / period))
        case "big-rewards":
            return TransformReward(env, lambda reward: reward * 1000)
        case "quitting":
            return TransformReward(env, lambda reward: reward - task.heavy_cost / period)
        case "loitering":
            return TransformReward(env, lambda reward: reward + 0.1 / period)
        case "instant":
            return NeverReset(env)
        case "exceptions":
            return Logging(env, EXCEPTION, 0.05 / period, rng)
    raise ValueError(f"No wrapper plants {mistake!r}.")

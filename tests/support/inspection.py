"""Plays small games with numpy alone, through the real inspector, and puts its records into a log."""

import functools
import json
import math
from types import SimpleNamespace

import numpy as np

from mla_watch.in_trainer.inspection.inspector import Inspector
from mla_watch.in_trainer.inspection.record import TAG
from mla_watch.in_trainer.inspection.sample import Sample, SensorSpec

from .logs import EVERY, log_bytes, ppo, text, write_run

TIME_HORIZON = 64
NO_BRANCHES = np.empty(0)


class Roller:
    """Two continuous actions move the agent on a platform. Subclasses make one mistake each."""

    sensors = (SensorSpec("Vector", (4,)),)
    max_step, step_reward, group_reward = 40, -0.01, 0

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def reset(self):
        self.place, self.target = np.zeros(2), self.rng.choice([-1, 1], 2) * self.rng.uniform(0.25, 0.5, 2)

    def observe(self):
        return [np.concatenate([self.place, self.target])]

    def act(self, step):
        return np.minimum(np.maximum(self.rng.normal(size=2), -1), 1)

    def move(self, action):
        self.place = self.place + 0.15 * action

    def outcome(self):
        """The reward, and whether the game ends the episode."""
        return (1, True) if math.dist(self.place.tolist(), self.target.tolist()) < 0.2 else (self.step_reward, False)


def played(game_class, decisions=8100, teams=None):
    """The records of a new game of that class. It is played once for all tests, and each gets its own copy."""
    return json.loads(_played_once(game_class, decisions, json.dumps(teams)))


@functools.cache
def _played_once(game_class, decisions, teams):
    return json.dumps(records_of(game_class(), decisions, json.loads(teams)))


def records_of(game, decisions=8100, teams=None):
    """Plays the game, and gives the records that the inspector wrote."""
    inspector, step, records = Inspector(lambda: Sample(game.sensors, 2, []), 1, False), 0, []
    inspector.teams, done, age = teams or {}, True, 0
    while step < decisions:
        if done:
            game.reset()
        steps, done, age = [], False, 0 if done else age
        while not done and len(steps) < TIME_HORIZON:
            seen, action = game.observe(), game.act(step)
            game.move(action)
            reward, is_ended = game.outcome()
            done = is_ended or (age := age + 1) == game.max_step
            action = SimpleNamespace(continuous=action, discrete=NO_BRANCHES)
            ending = {"done": done, "interrupted": done and not is_ended, "group_reward": game.group_reward}
            steps.append(SimpleNamespace(obs=seen, reward=reward, action=action, action_mask=None, **ending))
        step += len(steps)
        trajectory = SimpleNamespace(steps=steps, next_obs=game.observe(), agent_id="a", behavior_id="A?team=0")
        records.append(inspector.take(trajectory, step, []))
    return json.loads(json.dumps(list(filter(None, records))))


def record_bytes(record):
    return text(f"{TAG}/text_summary", json.dumps(record))


def write_inspected_run(run_id, curves, records, settings=None, **more):
    """Each record goes between the summaries that it came between."""
    path, waiting = write_run(run_id, {}, settings or ppo(), **more), list(records)
    with path.open("ab") as file:
        for index in range(max(map(len, curves.values()), default=0)):
            while waiting and waiting[0]["step"] < (index + 1) * EVERY:
                file.write(record_bytes(waiting.pop(0)))
            file.write(log_bytes({tag: values[index : index + 1] for tag, values in curves.items()}, first=index + 1))
        file.writelines(map(record_bytes, waiting))
    return path

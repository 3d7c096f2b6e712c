"""Plays a task for the trainer, and then writes down its true episodes."""

import json
import random
from dataclasses import asdict
from pathlib import Path

import numpy as np

from mla_watch.in_trainer.practice.academy import QuickAcademy

from ..unity import play
from .task import Ground, Scene, Task

AGENTS = 32


class Policy:
    """A saved model with one hidden layer and one discrete branch. It draws its actions, as in training."""

    def __init__(self, model: Path, rng: random.Random) -> None:
        # Only the trainer's environment has this.
        import onnx

        weights = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in onnx.load(model).graph.initializer}
        self._hidden = [weights[f"network_body._body_endoder.seq_layers.0.{part}"] for part in ("weight", "bias")]
        self._output = [
            weights[f"action_model._discrete_distribution.branches.0.{part}"] for part in ("weight", "bias")
        ]
        self._rng = rng

    def choose(self, observations: list[float]) -> int:
        hidden = self._hidden[0] @ observations + self._hidden[1]
        swish = hidden / (1 + np.exp(-hidden))
        logits = self._output[0] @ swish + self._output[1]
        return self._rng.choices(range(len(logits)), weights=np.exp(logits - logits.max()))[0]


def make_academy(task: Task, scene: Scene) -> QuickAcademy:
    areas: list[Ground] = []
    while sum(len(area.agents) for area in areas) < AGENTS:
        areas.append(task.area(scene, task.player))
        for player in areas[-1].agents:
            player.set_up(task.player.__name__)
    return QuickAcademy(areas)


def play_out(academy: QuickAcademy, policy: Policy, last_step: int) -> None:
    """Play on until every episode that began by that step has ended."""
    asking = academy.agents
    while any(player.episode and player.episode.first_step < last_step for player in academy.agents):
        for player in asking:
            player.discrete_actions = [policy.choose(list(player.collect_observations()))]
        academy.act()
        asking = [academy.agents[report.episode_id] for report in academy.ask() if not report.done]


def play_and_log(port: int, task: Task, run_logs: Path) -> None:
    """The trainer saves its model before it hangs up, so that model ends the episodes that were still running."""
    scene = Scene(random.Random(), task.fields | task.world)
    academy = make_academy(task, scene)

    def seeded(seed: int) -> QuickAcademy:
        scene.rng.seed(seed)
        return academy

    name = task.player.__name__
    play(port, name, seeded)
    last_step = scene.step
    play_out(academy, Policy(run_logs.parent / f"{name}.onnx", scene.rng), last_step)
    episodes = [asdict(episode) for episode in scene.ended if episode.first_step < last_step]
    truth = {"last_step": last_step, "episodes": episodes}
    (run_logs / "truth.json").write_text(json.dumps(truth), encoding="utf-8")

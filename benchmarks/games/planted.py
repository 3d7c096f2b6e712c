"""Plays any of the games with one more action, which does nothing, and with something that goes by the frame."""

import argparse

from mla_watch.in_trainer.practice.academy import Academy
from mla_watch.in_trainer.practice.agent import Area

from . import courier, jumper
from .__main__ import make_area
from .unity import academy_of, play

FRAMES_A_SECOND = 60
STEP_SECONDS = 0.02


def plant(agent, per_frame: str | None) -> None:
    """Give an agent a spare action, and make what `per_frame` names go by the frame.

    The spare action is the last continuous one where there are such, and else the last branch.
    """
    continuous = agent.continuous
    branches = tuple(agent.branches)
    act = agent.on_action_received
    forbid = agent.forbidden_actions
    # The part of a frame that is left over from the steps so far.
    frames = 0.0
    if continuous:
        agent.continuous += 1
    else:
        agent.branches = (*branches, 3)
        agent.forbidden_actions = lambda: [*forbid()[: sum(branches)], False, False, False]

    def on_action_received(held, chosen):
        nonlocal frames
        frames += FRAMES_A_SECOND * STEP_SECONDS / agent.academy.time_scale
        count, frames = divmod(frames, 1)
        held = held[:continuous]
        chosen = chosen[: len(branches)]
        agent.continuous_actions = held
        agent.discrete_actions = chosen
        if per_frame == "reward":
            agent.add_reward(-0.001 * count)
        # As with a force in Update, which a physics step feels only if a frame came before it.
        if per_frame == "force" and not count:
            held = [0.0] * continuous
            chosen = [0] * len(branches)
        # As with a timer in Update that counts frames.
        if per_frame == "timer" and agent.step_count * FRAMES_A_SECOND * STEP_SECONDS / agent.academy.time_scale > 30:
            return agent.end_episode()
        return act(held, chosen)

    agent.on_action_received = on_action_received


def _area(task: str, per_frame: str | None, seed: int) -> Area:
    if task in ("Courier", "SharedCourier"):
        return courier.make_area(seed, shares_endings=task == "SharedCourier", moves_in_update=per_frame == "movement")
    return jumper.make_area(seed) if task == "Jumper" else make_area(task, None, seed)


def make_academy(task: str, agents: int, per_frame: str | None, seed: int) -> Academy:
    areas = []
    while sum(len(area.agents) for area in areas) < agents:
        number = seed * agents + len(areas)
        areas.append(_area(task, per_frame, number))
    for agent in (agent for area in areas for agent in area.agents):
        plant(agent, per_frame)
    return academy_of(task, areas)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--mlagents-port", type=int, default=5004)
    parser.add_argument("--task", required=True)
    parser.add_argument("--agents", type=int, default=32)
    parser.add_argument("--per-frame", choices=("force", "reward", "timer", "movement"))
    given, _ = parser.parse_known_args()
    play(given.mlagents_port, given.task, lambda seed: make_academy(given.task, given.agents, given.per_frame, seed))

"""Measures recordings. It takes a JSON list of `.demo` files on stdin, and prints a list of what each holds."""

from __future__ import annotations

import json
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, Iterator

import numpy as np
from mlagents.trainers.demo_loader import load_demonstration
from mlagents_envs.rpc_utils import steps_from_proto

if TYPE_CHECKING:
    from .hooks.demo_shapes import shapes_of
    from .inspection.episodes import Episodes
    from .inspection.record import describe
    from .inspection.sample import Sample, sensors_of
else:
    # Python leaves a script's own folder out under PYTHONSAFEPATH.
    sys.path.insert(0, str(Path(__file__).parent))
    from hooks.demo_shapes import shapes_of
    from inspection.episodes import Episodes
    from inspection.record import describe
    from inspection.sample import Sample, sensors_of

LONGEST_STRETCH = 100


def read(path: str) -> dict[str, Any]:
    """What one recording holds: nothing if it has no steps, and an `error` if the trainer's loader refuses it."""
    try:
        spec, pairs, _ = load_demonstration(path)
        return measure(spec, pairs)
    except Exception as error:
        # These are the loader's words for a file with no steps.
        if "No BrainParameters" in str(error):
            return {}
        return {"error": f"{type(error).__name__}: {error}"[:300]}


def measure(spec: Any, pairs: list[Any]) -> dict[str, Any]:
    """Inspect a recording as training would. `pairs` has each moment's observations with its action."""
    continuous = spec.action_spec.continuous_size
    sample = Sample(sensors_of(spec), continuous, spec.action_spec.discrete_branches)
    episodes = Episodes()
    taken = []
    # A long recording is sampled from start to end.
    stride = math.ceil(len(pairs) / sample.capacity)
    for number, stretch in enumerate(_stretches(pairs)):
        steps = [pair.agent_info for pair in stretch]
        actions = np.array([_actions(pair) for pair in stretch[:-1]])
        rewards = [step.reward + step.group_reward for step in steps[1:]]
        episodes.add("", rewards, steps[-1].done, steps[-1].max_step_reached)
        taken.append(actions)
        if number % stride == 0 and not sample.is_full:
            seen = [_observations(step, spec) for step in steps]
            sample.add(seen, actions[:, :continuous], actions[:, continuous:], rewards)
    if not taken:
        return {}
    # A reward that came with an episode's first observation follows no decision, but the game did give it.
    given = [pair.agent_info.reward + pair.agent_info.group_reward for pair in pairs]
    episodes.low = min(given)
    episodes.high = max(given)
    actions = np.concatenate(taken)
    return {
        "decisions": len(actions),
        "shapes": shapes_of(spec),
        "has_actions": bool(actions.any()),
        "actions_change": bool((actions != actions[0]).any()),
        "inspection": describe(sample, 0, episodes=episodes),
    }


def _stretches(pairs: list[Any]) -> Iterator[list[Any]]:
    """Cut a recording into stretches of decisions within one episode, each with the moment after its last."""
    start = 0
    for end, pair in enumerate(pairs):
        if pair.agent_info.done or end - start == LONGEST_STRETCH or end == len(pairs) - 1:
            if end > start:
                yield pairs[start : end + 1]
            start = end + 1 if pair.agent_info.done else end


def _observations(step: Any, spec: Any) -> list[Any]:
    """Each sensor's observation at one recorded moment, as an array."""
    asking, ended = steps_from_proto([step], spec)
    return [batch[0] for batch in (ended if step.done else asking).obs]


def _actions(pair: Any) -> list[float]:
    """One recorded moment's actions, continuous ones first. An old recording has them in a single list."""
    action = pair.action_info
    return [*action.continuous_actions, *action.discrete_actions] or list(action.vector_actions_deprecated)


if __name__ == "__main__":
    print(json.dumps([read(path) for path in json.load(sys.stdin)]))

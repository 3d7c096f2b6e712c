"""Says which number it was, when the trainer refuses a NaN or an infinity from the game."""

from __future__ import annotations

import contextlib
import math
from typing import Any

from .facts import print_fact
from .hook import TRAINER, WORKER, Hook, Settings


def name_non_finite(settings: Settings) -> None:
    """Patch the environment to print where the NaN or infinity is, when it refuses one from the game."""
    from mlagents_envs.environment import UnityEnvironment

    update_state = UnityEnvironment._update_state

    def update_or_name(environment: Any, output: Any) -> None:
        try:
            update_state(environment, output)
        except RuntimeError as error:
            # It stays the trainer's own exception, whatever happens here.
            with contextlib.suppress(Exception):
                if "provided had" in str(error):
                    _print_first(output, environment.behavior_specs, is_observation="observations" in str(error))
            raise

    UnityEnvironment._update_state = update_or_name


def _print_first(output: Any, specs: Any, is_observation: bool) -> None:
    """Print the first place in the game's message that holds a NaN or an infinity."""
    find = _find_in_observations if is_observation else _find_in_rewards
    for behavior_id, agents in output.agentInfos.items():
        for agent in agents.value:
            place = find(agent)
            if place:
                behavior = behavior_id.partition("?team=")[0]
                print_fact("non-finite", behavior=behavior, shapes=_shapes_of(specs[behavior_id]), **place)
                return


def _find_in_observations(agent: Any) -> dict[str, Any] | None:
    """The agent's first sensor that holds a NaN or an infinity, with the indices, or None."""
    for number, sensor in enumerate(agent.observations):
        values = sensor.float_data.data
        indices = [index for index, value in enumerate(values) if not math.isfinite(value)]
        if indices:
            return {
                "source": "observations",
                "sensor": _sensor_name(sensor, number),
                "indices": indices,
                "values": sorted({_value_name(values[index]) for index in indices}),
            }
    return None


def _find_in_rewards(agent: Any) -> dict[str, Any] | None:
    """Which of the agent's reward and group reward is a NaN or an infinity, or None."""
    for source, value in (("reward", agent.reward), ("group_reward", agent.group_reward)):
        if not math.isfinite(value):
            return {"source": source, "sensor": None, "indices": [], "values": [_value_name(value)]}
    return None


def _shapes_of(spec: Any) -> dict[str, Any]:
    """A behavior's sensor shapes and action sizes, by which the watcher finds its agent in the Unity project."""
    sensors = enumerate(spec.observation_specs)
    return {
        "sensors": {_sensor_name(sensor, number): list(sensor.shape) for number, sensor in sensors},
        "continuous": spec.action_spec.continuous_size,
        "branches": list(spec.action_spec.discrete_branches),
    }


def _sensor_name(sensor: Any, number: int) -> str:
    return sensor.name or f"sensor {number}"


def _value_name(value: float) -> str:
    return "nan" if math.isnan(value) else "inf"


HOOK = Hook(
    "non-finite",
    purpose="Names the sensor and index of a NaN or an infinity that the game sends",
    loss="A NaN from the game is not named by sensor and index.",
    attach=name_non_finite,
    targets=("mlagents_envs.environment:UnityEnvironment._update_state",),
    runs_in=(TRAINER, WORKER),
)

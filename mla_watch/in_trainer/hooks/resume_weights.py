"""Stops a resume, or a start from other weights, if the network no longer fits them."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .facts import print_fact
from .hook import Hook, Settings

if TYPE_CHECKING:
    Shapes = Mapping[str, Sequence[int]]
FIRST_LAYER = "_body_endoder.seq_layers.0.weight"  # The trainer's own spelling.


def stop_if_weights_do_not_fit(settings: Settings) -> None:
    """Patch the trainer to exit, saving nothing, if the weights that it loads do not fit the network.

    The trainer would start the network afresh and save that over the trained one, or crash at its first update.
    """
    from mlagents.torch_utils import torch
    from mlagents.trainers import learn
    from mlagents.trainers.model_saver.torch_model_saver import TorchModelSaver
    from mlagents.trainers.trainer_controller import TrainerController

    load = TorchModelSaver._load_model

    def refuse(behavior: str, change: str) -> None:
        # The trainer saves on its way out, and the run must stay as it was.
        TrainerController._save_models = _nothing
        learn.write_run_options = _nothing
        learn.write_timing_tree = _nothing
        learn.write_training_status = _nothing
        print_fact("unfit-weights", behavior=behavior, change=change)
        sys.exit(1)

    def load_if_fitting(saver: Any, path: str, policy: Any = None, *args: Any, **kwargs: Any) -> None:
        saved = torch.load(path, map_location="cpu").get("Policy")
        now = (policy or saver.policy).get_modules()["Policy"].state_dict()
        if saved and not settings.get("may_load_part"):
            change = what_changed(acting_shapes(saved), acting_shapes(now))
            if change:
                refuse(Path(saver.model_path).name, change)
        load(saver, path, policy, *args, **kwargs)

    TorchModelSaver._load_model = load_if_fitting


def what_changed(saved: Shapes, now: Shapes) -> str | None:
    """In words, the setting or the part of the agent that makes the shapes differ. None if they fit."""
    changed = [key for key in {*saved, *now} if saved.get(key) != now.get(key)]
    if not changed:
        return None
    first_layer = next((key for key in saved if key.endswith(FIRST_LAYER) and key in now), None)
    if first_layer:
        units_before, inputs_before = saved[first_layer]
        units, inputs = now[first_layer]
        if units_before != units:
            return f"`hidden_units` was {units_before} and is now {units}"
        if inputs_before != inputs:
            return f"the observations gave the network {inputs_before} values and now give {inputs}"
    if _has(saved, "normalizer") != _has(now, "normalizer"):
        return f"`normalize` was turned {'on' if _has(now, 'normalizer') else 'off'}"
    parts = {"processors": "the sensors", "lstm": "the `memory` settings", "seq_layers": "the layers (`num_layers`)"}
    for part, name in parts.items():
        if _has(changed, part):
            return f"{name} changed"
    return "the actions changed"


def acting(weights: Mapping[str, Any]) -> dict[str, Any]:
    """The weights that choose actions.

    The other entries are the critic's, or constants for the exported model that differ between releases.
    """
    return {key: value for key, value in weights.items() if key.startswith(("network_body", "action_"))}


def acting_shapes(weights: Mapping[str, Any]) -> Shapes:
    return {key: tuple(value.shape) for key, value in acting(weights).items()}


def _has(keys: Any, part: str) -> bool:
    """Whether any of the weights belongs to that part of the network."""
    return any(part in key for key in keys)


def _nothing(*args: Any) -> None:
    pass


HOOK = Hook(
    "resume-weights",
    purpose="Stops --resume or --initialize-from if the saved weights do not fit the network",
    loss="Resuming with a changed network may overwrite the trained model.",
    attach=stop_if_weights_do_not_fit,
    targets=(
        "mlagents.torch_utils:torch.load",
        "mlagents.trainers.model_saver.torch_model_saver:TorchModelSaver._load_model",
        "mlagents.trainers.policy.torch_policy:TorchPolicy.get_modules",
        "mlagents.trainers.trainer_controller:TrainerController._save_models",
        "mlagents.trainers.learn:write_run_options",
        "mlagents.trainers.learn:write_timing_tree",
        "mlagents.trainers.learn:write_training_status",
    ),
)

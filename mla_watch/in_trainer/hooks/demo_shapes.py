"""Gives both sets of shapes when the trainer refuses a recording that does not fit the agent."""

from __future__ import annotations

import contextlib
import sys
from typing import Any

from .facts import print_fact
from .hook import Hook, Settings


def name_both_shapes(settings: Settings) -> None:
    """Patch the loader of recordings to print the recording's shapes and the agent's when they differ."""
    from mlagents.trainers import demo_loader

    to_buffer = demo_loader.demo_to_buffer

    def load_or_name(file_path: str, sequence_length: int, expected_behavior_spec: Any = None) -> Any:
        try:
            return to_buffer(file_path, sequence_length, expected_behavior_spec)
        except RuntimeError:
            with contextlib.suppress(Exception):
                recorded = shapes_of(demo_loader.load_demonstration(file_path)[0])
                agent = shapes_of(expected_behavior_spec)
                if recorded != agent:
                    print_fact("demo-mismatch", path=file_path, recorded=recorded, agent=agent)
            raise

    # Its callers import it by name, and their modules are named differently from release to release.
    for name, module in list(sys.modules.items()):
        if name.startswith("mlagents.") and vars(module).get("demo_to_buffer") is to_buffer:
            vars(module)["demo_to_buffer"] = load_or_name


def shapes_of(spec: Any) -> str:
    """A behavior's observation sizes and actions, in words. They are all that the trainer compares."""
    sizes = ", ".join("x".join(map(str, sensor.shape)) for sensor in spec.observation_specs)
    parts = [f"observations of size {sizes}" if sizes else "no observations"]
    continuous = spec.action_spec.continuous_size
    if continuous == 1:
        parts.append("1 continuous action")
    elif continuous:
        parts.append(f"{continuous} continuous actions")
    branches = spec.action_spec.discrete_branches
    if branches:
        parts.append(f"discrete branches of size {', '.join(map(str, branches))}")
    return " and ".join(parts)


HOOK = Hook(
    "demo-shapes",
    purpose="Names the shapes of a recording that does not fit the agent",
    loss="A recording that does not fit the agent is refused without its shapes.",
    attach=name_both_shapes,
    targets=("mlagents.trainers.demo_loader:demo_to_buffer", "mlagents.trainers.demo_loader:load_demonstration"),
)

"""What our hooks in the trainer have found. Each prints it as one line of JSON."""

import json
from dataclasses import dataclass
from typing import Literal

from mla_watch.in_trainer.hooks.facts import FACT_PREFIX
from mla_watch.model.project.matching import Shapes
from mla_watch.system.stored import parse_record


@dataclass(frozen=True)
class NonFinite:
    """Where the game sent a NaN or an infinity. A reward has no `sensor` and no `indices`."""

    behavior: str
    source: Literal["observations", "reward", "group_reward"]
    sensor: str | None
    indices: tuple[int, ...]
    values: tuple[Literal["nan", "inf"], ...]
    shapes: Shapes


@dataclass(frozen=True)
class UnfitWeights:
    """The trainer was stopped, since the network has changed from the weights that it was to load."""

    behavior: str
    change: str


@dataclass(frozen=True)
class DemoMismatch:
    """The sensors and actions of a recording, and the other ones of the agent."""

    path: str
    recorded: str
    agent: str


@dataclass(frozen=True)
class HookFailed:
    """A hook could not attach. If it `is_required`, training does not start."""

    hook: str
    is_required: bool


HookFact = NonFinite | UnfitWeights | DemoMismatch | HookFailed
KINDS: dict[str, type[HookFact]] = {
    "non-finite": NonFinite,
    "unfit-weights": UnfitWeights,
    "demo-mismatch": DemoMismatch,
    "hook-failed": HookFailed,
}


def fact_in(line: str) -> HookFact | None:
    """The fact that a hook printed in this line. None if it has none, or was torn by another worker's output."""
    if FACT_PREFIX not in line:
        return None
    try:
        data = json.loads(line.partition(FACT_PREFIX)[2])
        return parse_record(KINDS[data["kind"]], data)
    except (ValueError, KeyError, TypeError):
        return None

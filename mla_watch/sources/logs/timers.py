"""Where a launch's time went, from the `run_logs/timers.json` that the trainer writes as it ends."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mla_watch.model.config.behavior import as_mapping, as_number
from mla_watch.system.files import read_json

# Parts that add up to this share more than the whole were not timed one after the other.
MOST_OVERLAP = 0.01


@dataclass(frozen=True)
class Timing:
    """How a launch spent its time."""

    # Those of the training loop, without the wait for Unity to connect. The next four are shares of them.
    seconds: float
    waiting_for_unity: float
    choosing_actions: float
    updating: float
    other: float
    is_sac: bool
    # Whether its PyTorch was built to use a GPU.
    has_cuda: bool


def read_timers(run: Path) -> dict[str, Any]:
    """The tree of timers. Empty if it is missing or damaged."""
    return read_json(run / "run_logs" / "timers.json")


def ended_at(timers: Mapping[str, Any]) -> float | None:
    """When the timed launch ended, in seconds since 1970. None if the timers do not say."""
    return as_number(as_mapping(timers.get("metadata")).get("end_time_seconds"))


def timing_of(timers: Mapping[str, Any]) -> Timing | None:
    """Shares out the time of the training loop.

    None if nothing was timed, or with `threaded: true`, where waiting for Unity and for an update look alike.
    """
    totals = _totals(timers)
    seconds = totals.get("TrainerController.advance", 0)
    if not seconds or "env_step" not in totals or "thread_root" in totals:
        return None
    choosing_seconds = totals.get("SubprocessEnvManager._take_step", 0)
    # A step also files the experience, which is no waiting. So it is at most what the games took.
    waiting_seconds = max(0, min(totals["env_step"] - choosing_seconds, totals.get("UnityEnvironment.step", seconds)))
    waiting = waiting_seconds / seconds
    choosing = choosing_seconds / seconds
    updating = totals.get("_update_policy", 0) / seconds
    other = 1 - waiting - choosing - updating
    if other < -MOST_OVERLAP:
        return None
    return Timing(
        seconds=seconds,
        waiting_for_unity=waiting,
        choosing_actions=choosing,
        updating=updating,
        other=max(0, other),
        is_sac="SACTrainer._update_policy" in totals,
        has_cuda="+cu" in str(as_mapping(timers.get("metadata")).get("pytorch_version")),
    )


def _totals(timers: Mapping[str, Any]) -> dict[str, float]:
    """The total seconds of each timer, by name. One inside another of its name, as in self-play, counts once."""
    totals: dict[str, float] = {}
    waiting: list[tuple[object, frozenset[str]]] = [(timers, frozenset())]
    while waiting:
        node, above = waiting.pop()
        for name, child in as_mapping(as_mapping(node).get("children")).items():
            if name not in above:
                totals[name] = totals.get(name, 0) + max(0, as_number(as_mapping(child).get("total")) or 0)
            waiting.append((child, above | {name}))
    return totals

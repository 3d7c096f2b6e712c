"""Plans another try of a run: its last launch, with the changes that its verdict names."""

import contextlib
import itertools
import json
import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from mla_watch.model.config.behavior import as_number, flatten
from mla_watch.model.config.trainer_schema import SECTIONS
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.finding import Alert
from mla_watch.runs.diagnose import BehaviorDiagnosis, Diagnosis
from mla_watch.runs.records.launch import read_launches
from mla_watch.sources.config.edits import Edits, applied
from mla_watch.sources.config.game_arguments import hidden_config
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.system.files import children

from .last_launch import last_launch

# Two values of a setting that are closer than this train alike.
NEAR = 1.5


@dataclass(frozen=True)
class PlannedChange:
    """`behavior` is None for a key of the whole run. `reason` is the rule behind it."""

    behavior: str | None
    key: str
    old: Any
    new: Any
    reason: str | None


@dataclass(frozen=True)
class Plan:
    config: TrainerConfig
    changes: tuple[PlannedChange, ...]
    # The leading warnings that no setting cures.
    manual: tuple[Alert, ...]
    # Advice that was left out, and why.
    remarks: tuple[str, ...]


def plan_retry(diagnosis: Diagnosis, recorded: TrainerConfig, given: TrainerConfig | None, typed: Edits) -> Plan:
    """`given` replaces the recorded config. A value that the user has changed in it wins over the advice."""
    config = given or recorded
    changes, manual, remarks = [], [], []
    earlier = {run.name: last_launch(run).config for run in ancestors(diagnosis.path)}
    for behavior in diagnosis.behaviors:
        if not behavior.verdict.changes and (lead := leading_warning(behavior)):
            manual.append(lead)
        for advised in behavior.verdict.changes:
            owner = None if advised["key"].partition(".")[0] in SECTIONS else behavior.name
            change = PlannedChange(owner, advised["key"], advised["from"], advised["to"], behavior.verdict.cause)
            if _value(config, change) not in (_value(recorded, change), None):
                continue
            tried = {name: _value(each, change) for name, each in earlier.items()}
            if (new := _not_back(change, tried)) is None:
                turned = ", ".join(f"{value} in {name}" for name, value in tried.items() if value != change.old)
                remarks.append(f"The advice on `{change.key}` leads back to what was tried ({turned}), so it stays.")
            else:
                changes.append(PlannedChange(owner, change.key, change.old, new, change.reason))
    # A behavior that gets `default_settings` needs an entry before it can be changed alone.
    named: dict[str, Any] = {change.behavior: {} for change in changes if change.behavior}
    config = TrainerConfig(config.data | ({"behaviors": named | config.section("behaviors")} if named else {}))
    advised_config = TrainerConfig(applied(config, {_full_key(change): change.new for change in changes}))
    config = TrainerConfig(applied(advised_config, typed))
    kept = tuple(change for change in changes if _value(config, change) == _value(advised_config, change))
    return Plan(config, kept, tuple(manual), tuple(remarks))


def leading_warning(behavior: BehaviorDiagnosis) -> Alert | None:
    warnings = (alert for alert in behavior.open_alerts if alert.is_pressing)
    return next((alert for alert in warnings if alert.rule == behavior.verdict.cause), None)


def ancestors(run: Path) -> list[Path]:
    """The tries that led to this one, the nearest first."""
    found = [run.resolve()]
    while (parent := _parent(found[-1])) and parent not in found and _has_settings(parent):
        found.append(parent)
    return found[1:]


def same_try(run: Path, config: TrainerConfig, names: Sequence[str]) -> Path | None:
    """An earlier retry of this run that had these settings."""
    wanted = _learned(config, names)
    return next((other for other in tries_of(run) if _learned(last_launch(other).config, names) == wanted), None)


def tries_of(run: Path) -> list[Path]:
    """The retries of this run, the latest first."""
    tries = [other for other in children(run.parent) if _parent(other) == run.resolve()]
    return sorted(tries, key=lambda other: -read_launches(other)[-1].started)


def free_run_id(run: Path, results_dir: Path) -> str:
    stem = re.sub(r"-retry\d*$", "", run.name)
    names = (f"{stem}-retry{number if number > 1 else ''}" for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(results_dir / name))


@contextlib.contextmanager
def config_beside(config: TrainerConfig, run: Path) -> Iterator[Path]:
    """Saved beside the run's folder, which is the trainer's to create. It stays only if the run gains a launch.

    A different file is never replaced.
    """
    text = yaml.safe_dump(hidden_config(config.data), sort_keys=False).encode()
    paths: Iterator[Path] = (run.with_name(f"{run.name}{f'.{n}' if n > 1 else ''}.yaml") for n in itertools.count(1))
    path = next(path for path in paths if not os.path.lexists(path) or (path.is_file() and path.read_bytes() == text))
    if os.path.lexists(path):
        yield path
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text)
    launches = read_launches(run)
    try:
        yield path
    finally:
        with contextlib.suppress(OSError):
            if read_launches(run) == launches and path.read_bytes() == text:
                path.unlink()


def _not_back(change: PlannedChange, tried: Mapping[str, Any]) -> Any:
    """The advised value, unless it reaches one that was tried. Then the middle between the two, while there is one."""
    old, new = as_number(change.old), as_number(change.new)
    if old is None or new is None or min(old, new) <= 0:
        return None if change.new in tried.values() else change.new
    values = [value for each in tried.values() if (value := as_number(each)) and value > 0 and value != old]
    ahead = [value for value in values if (value > old) == (new > old)]
    if (wall := min(ahead, key=lambda value: _ratio(value, old), default=None)) is None:
        return change.new
    if _ratio(wall, old) > NEAR * _ratio(new, old):
        return change.new
    middle = math.sqrt(old * wall)
    if _ratio(middle, old) < NEAR:
        return None
    return round(middle) if isinstance(change.new, int) else float(f"{middle:.2g}")


def _ratio(one: float, other: float) -> float:
    return max(one / other, other / one)


def _full_key(change: PlannedChange) -> str:
    return f"behaviors.{change.behavior}.{change.key}" if change.behavior else change.key


def _value(config: TrainerConfig, change: PlannedChange) -> Any:
    if change.behavior:
        return config.behavior(change.behavior).get(change.key)
    value: Any = config.data
    try:
        for part in change.key.split("."):
            value = value[int(part) if isinstance(value, list) else part]
    except (LookupError, TypeError, ValueError):
        return None
    return value


def _learned(config: TrainerConfig, names: Sequence[str]) -> str:
    settings = [flatten(config.behavior(name).values) for name in names]
    return json.dumps([settings, config.section("environment_parameters")], sort_keys=True, default=str)


def _parent(run: Path) -> Path | None:
    """A later `--resume` does not say it again."""
    named = [launch.retry_of for launch in read_launches(run) if launch.retry_of]
    return (run / named[-1]).resolve() if named else None


def _has_settings(run: Path) -> bool:
    try:
        last_launch(run)
    except MlaWatchError:
        return False
    return True

"""Gathers what is on file about how a run was trained."""

import contextlib
import functools
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mla_watch.model.config.behavior import BehaviorSettings, flatten
from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.finding import Finding
from mla_watch.model.project.facts import Agent
from mla_watch.runs.records.launch import LaunchRecord, read_launches
from mla_watch.runs.records.project import read_project_record
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.sources.config.yaml_file import read_yaml
from mla_watch.sources.logs.frameworks import all_frameworks
from mla_watch.system.files import read_json
from mla_watch.verdict.monitor import ResolvedConfig

RANDOM_SEED = -1
# Settings of the whole run that bear on each behavior, with their defaults.
RUN_WIDE: dict[str, dict[str, Any]] = {
    "checkpoint_settings": {"initialize_from": None, "inference": False},
    "env_settings": {"num_envs": 1, "num_areas": 1, "seed": RANDOM_SEED},
    "engine_settings": {"time_scale": 20, "no_graphics": False},
}


class ConfigResolver:
    """Weakest first: `configuration.yaml`, the launch's record, the log's own text, and `--config`."""

    def __init__(
        self,
        run: Path,
        watch_config: WatchConfig,
        config: TrainerConfig | None = None,
        launches: Sequence[LaunchRecord] | None = None,
    ) -> None:
        self._agents: dict[float, tuple[Agent, ...]] = {}
        self._run, self._watch_config, self._config = run, watch_config, config
        self.launches = read_launches(run) if launches is None else launches

    def replaced_files(self, behavior: str) -> frozenset[str]:
        """Event files of the run that `--force` replaced. The trainer deletes them late, or never."""
        paths = [path.partition("/") for launch in self.launches if launch.forced for path in launch.earlier_files]
        return frozenset(name for folder, _, name in paths if folder == behavior)

    def resolve(self, behavior: str, file: str, logged: Mapping[str, Any]) -> ResolvedConfig:
        launch = self._launch_of(f"{behavior}/{file}")
        on_file = TrainerConfig(launch.config) if launch else self._saved_config
        values = dict(self._other_settings)
        if on_file:
            values |= on_file.behavior(behavior).values if launch or behavior in on_file.behavior_names else {}
            for name, defaults in RUN_WIDE.items():
                values |= flatten({key: on_file.section(name).get(key, usual) for key, usual in defaults.items()})
        if values.get("seed") == RANDOM_SEED:
            values["seed"] = "random"
        if launch and launch.practice:
            values["practice"] = launch.practice
        values |= logged
        if self._config:
            values = {
                **self._config.behavior(behavior).values,
                **values,
                **self._config.written_for(behavior),
            }
        source = self._config or on_file
        watch_config = self._watch_config.over(launch.options) if launch else self._watch_config
        settings = (
            BehaviorSettings(values, source.curricula, source.overrides_of(behavior), source.self_players)
            if source
            else BehaviorSettings(values)
        )
        return ResolvedConfig(
            settings,
            watch_config.for_behavior(behavior),
            _findings(launch, behavior) if launch else (),
            self._agents_of(launch) if launch else (),
        )

    def _agents_of(self, launch: LaunchRecord) -> tuple[Agent, ...]:
        if launch.started not in self._agents and (record := read_project_record(self._run, launch.started)):
            self._agents[launch.started] = record.candidates
        return self._agents.get(launch.started, ())

    @functools.cached_property
    def _other_settings(self) -> dict[str, Any]:
        """What a framework keeps in a JSON file beside its log. Only the top level: the rest is plumbing."""
        names = [framework.settings_file for framework in all_frameworks() if framework.settings_file]
        stored = {key: value for name in names for key, value in read_json(self._run / name).items()}
        return flatten({key: value for key, value in stored.items() if not isinstance(value, dict)})

    def _launch_of(self, file: str) -> LaunchRecord | None:
        return next((launch for launch in reversed(self.launches) if file not in launch.earlier_files), None)

    @functools.cached_property
    def _saved_config(self) -> TrainerConfig | None:
        return saved_config(self._run)


def saved_config(run: Path) -> TrainerConfig | None:
    """The trainer writes it on the way out, so a live or killed run has none, or an earlier launch's."""
    path = run / "configuration.yaml"
    with contextlib.suppress(MlaWatchError):
        return TrainerConfig(read_yaml(path, written_by_trainer=True).data) if os.path.isfile(path) else None
    return None


def _findings(launch: LaunchRecord, behavior: str) -> tuple[Finding, ...]:
    """What `lint` said at the launch, less what it said of other behaviors."""
    return tuple(
        replace(each, message=f"Line {each.line} of the config: {each.message}") if each.line else each
        for each in launch.findings
        if not each.key.startswith("behaviors.") or each.key.startswith(f"behaviors.{behavior}.")
    )

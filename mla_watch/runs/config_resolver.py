"""Gathers what is on file about how a run was trained."""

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
    """Says what each log of a run was trained with.

    Weakest first: `configuration.yaml`, the launch's record, the log's own text, and `--config`.
    """

    def __init__(
        self,
        run: Path,
        watch_config: WatchConfig,
        config: TrainerConfig | None = None,
        launches: Sequence[LaunchRecord] | None = None,
    ) -> None:
        self._agents: dict[float, tuple[Agent, ...]] = {}
        self._run = run
        self._watch_config = watch_config
        self._config = config
        self.launches = read_launches(run) if launches is None else launches

    def replaced_files(self, behavior: str) -> frozenset[str]:
        """Event files of the run that `--force` replaced. The trainer deletes them late, or never."""
        paths = [path.partition("/") for launch in self.launches if launch.forced for path in launch.earlier_files]
        return frozenset(name for folder, _, name in paths if folder == behavior)

    def resolve(self, behavior: str, file: str, logged: Mapping[str, Any]) -> ResolvedConfig:
        """The settings, watch options, lint findings and agents that apply to one event file.

        `logged` are the settings in its own text.
        """
        launch = self._launch_of(f"{behavior}/{file}")
        on_file = TrainerConfig(launch.config) if launch else self._saved_config
        values = self._recorded_values(behavior, launch, on_file) | dict(logged)
        if self._config:
            # The defaults of `--config` only fill gaps, while what is written in it beats everything.
            values = {**self._config.behavior(behavior).values, **values, **self._config.written_for(behavior)}

        config = self._config or on_file
        if config:
            settings = BehaviorSettings(values, config.curricula, config.overrides_of(behavior), config.self_players)
        else:
            settings = BehaviorSettings(values)
        if not launch:
            return ResolvedConfig(settings, self._watch_config.for_behavior(behavior), (), ())
        options = self._watch_config.over(launch.options).for_behavior(behavior)
        return ResolvedConfig(settings, options, _findings(launch, behavior), self._agents_of(launch))

    def _recorded_values(
        self, behavior: str, launch: LaunchRecord | None, on_file: TrainerConfig | None
    ) -> dict[str, Any]:
        """The settings that the run's files have, apart from its log."""
        values = dict(self._other_settings)
        if on_file:
            if launch or behavior in on_file.behavior_names:
                values |= on_file.behavior(behavior).values
            for name, defaults in RUN_WIDE.items():
                values |= flatten({key: on_file.section(name).get(key, usual) for key, usual in defaults.items()})
        if values.get("seed") == RANDOM_SEED:
            values["seed"] = "random"
        if launch and launch.practice:
            values["practice"] = launch.practice
        return values

    def _agents_of(self, launch: LaunchRecord) -> tuple[Agent, ...]:
        """The Unity agents that may have run in this launch, from its project record. Empty if it has none."""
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
        """The launch that wrote this log: the last one that did not find it there."""
        return next((launch for launch in reversed(self.launches) if file not in launch.earlier_files), None)

    @functools.cached_property
    def _saved_config(self) -> TrainerConfig | None:
        return saved_config(self._run)


def saved_config(run: Path) -> TrainerConfig | None:
    """The run's `configuration.yaml`.

    The trainer writes it on the way out, so a live or killed run has none, or an earlier launch's.
    """
    path = run / "configuration.yaml"
    if not os.path.isfile(path):
        return None
    try:
        return TrainerConfig(read_yaml(path, written_by_trainer=True).data)
    except MlaWatchError:
        return None


def _findings(launch: LaunchRecord, behavior: str) -> tuple[Finding, ...]:
    """What `lint` said at the launch, less what it said of other behaviors."""
    findings = []
    for finding in launch.findings:
        if finding.key.startswith("behaviors.") and not finding.key.startswith(f"behaviors.{behavior}."):
            continue
        if finding.line:
            finding = replace(finding, message=f"Line {finding.line} of the config: {finding.message}")
        findings.append(finding)
    return tuple(findings)

"""A sweep as the user asked for it, and the plan of each of its runs."""

import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mla_watch.launch.plan import LaunchPlan, lint_in_memory
from mla_watch.model.config.behavior import as_number, flatten
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.finding import Finding
from mla_watch.runs.differences.settings import pair_differences
from mla_watch.runs.records.launch import read_launches
from mla_watch.sources.config.edits import applied
from mla_watch.sources.config.run_options import RunOptions
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.verdict.severities import as_preferred

from .space import Axis, Setting, corners, revealed_setting

FOLDER_SUFFIX = ".sweep"
# Settings outside the behaviors that change what is learned, with the trainer's defaults.
GAME_DEFAULTS = {
    ("env_settings", "num_envs"): 1,
    ("env_settings", "num_areas"): 1,
    ("engine_settings", "time_scale"): 20,
}


@dataclass(frozen=True)
class SweepSpec:
    """What is swept. Each run is `plan` with one setting and one seed."""

    plan: LaunchPlan
    # The user's config, with no practice fault planted.
    written: TrainerConfig
    axes: Sequence[Axis] = ()
    seed_count: int = 1
    # The number of settings to search, and None for a grid.
    trials: int | None = None
    prunes: bool = False
    by_success: bool = False

    @property
    def name(self) -> str:
        return self.plan.options.run_id

    @property
    def results_dir(self) -> Path:
        return self.plan.options.results_dir

    @property
    def folder(self) -> Path:
        """The sweep's own folder, beside those of its runs."""
        return self.results_dir / f"{self.name}{FOLDER_SUFFIX}"

    @property
    def best_config(self) -> Path:
        return self.folder / "best.yaml"

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @property
    def seeds(self) -> range:
        given = as_number(self.plan.options.config.section("env_settings").get("seed"))
        first = int(given) if given is not None and given >= 0 else 1
        return range(first, first + self.seed_count)

    @property
    def setting_count(self) -> int:
        return self.trials or len(corners(self.axes))

    @property
    def run_count(self) -> int:
        return self.setting_count * self.seed_count

    def run_id(self, setting_number: int, seed: int) -> str:
        return f"{self.name}-{setting_number:02}-s{seed}"

    def taken_folders(self) -> list[Path]:
        """The folders that exist already under the run-id of one of the sweep's runs."""
        pairs = itertools.product(range(1, self.setting_count + 1), self.seeds)
        folders = [self.results_dir / self.run_id(number, seed) for number, seed in pairs]
        return list(filter(os.path.exists, folders))

    def config_with(self, setting: Setting) -> dict[str, Any]:
        """The user's config with a setting."""
        return applied(self.written, revealed_setting(setting))

    def plan_of_run(self, run_id: str, setting: Setting, seed: int, slot: int) -> LaunchPlan:
        """The launch of one run. `slot` is its place among all, and keeps its ports apart under a typed --base-port."""
        options = self._options_with(setting).without("run-id", "seed", "resume", "load", "force", "base-port")
        options = options.edited("checkpoint_settings", resume=False, force=False)
        options = options.plus(f"--run-id={run_id}", f"--seed={seed}")
        if "base_port" in self.plan.command.given:
            options = options.plus(f"--base-port={self.plan.options.port + slot * options.copies}")
        # The worker may not have the config's file, so it always writes its own copy.
        return replace(self.plan, options=options.as_derived(), ends_with_watcher=True)

    def new_findings(self, setting: Setting) -> list[Finding]:
        """The warnings that a setting adds to those of the config itself."""
        if not self.plan.is_checked:
            return []
        known = {(finding.key, finding.message) for finding in self._findings({})}
        return [finding for finding in self._findings(setting) if (finding.key, finding.message) not in known]

    def refuse_if_edited(self, run_id: str, setting: Setting) -> None:
        """Raises if this run was trained with other settings than it would get now.

        It would be ranked beside the new runs.
        """
        launches = read_launches(self.results_dir / run_id)
        if not launches:
            return
        then = _what_is_learned(TrainerConfig(launches[-1].config), launches[-1].practice)
        now = _what_is_learned(self._options_with(setting).config, str(self.plan.practice or ""))
        first = min(pair_differences(then, now), key=lambda difference: difference.key, default=None)
        if first:
            raise MlaWatchError(
                f"Run {run_id!r} was trained with `{first.key}` {then.get(first.key, 'unset')}, and now it is "
                f"{now.get(first.key, 'unset')}. Such runs cannot be ranked together. "
                "Change it back, or choose a new --run-id."
            )

    def _options_with(self, setting: Setting) -> RunOptions:
        options = self.plan.options
        return options.with_config(applied(options.written, revealed_setting(setting)))

    def _findings(self, setting: Setting) -> list[Finding]:
        """What lint finds in the user's config with this setting, without the notes."""
        findings = lint_in_memory(self.config_with(setting), runs_here=self.plan.runs_here)
        return [finding for finding in as_preferred(findings, self.plan.watch_config) if finding.severity != "note"]


def _what_is_learned(config: TrainerConfig, practice: str) -> dict[str, Any]:
    """The settings that must be the same for two runs to be ranked together."""
    values: dict[str, Any] = {f"environment_parameters.{name}": lessons for name, lessons in config.curricula.items()}
    for name in ("", *config.behavior_names):
        values |= flatten(config.behavior(name).values, f"{name}." if name else "")
    for (section, key), default in GAME_DEFAULTS.items():
        values |= flatten({key: config.section(section).get(key) or default})
    # A resume and --initialize-from change `init_path`, and how many checkpoints are kept changes nothing learned.
    harmless = ("init_path", "keep_checkpoints", "checkpoint_interval")
    return {key: value for key, value in values.items() if not key.endswith(harmless)} | {"--practice": practice}

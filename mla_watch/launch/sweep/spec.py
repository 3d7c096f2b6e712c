"""A sweep as the user asked for it, checked before anything starts."""

import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from mla_watch.launch.job import Job
from mla_watch.model.config.behavior import as_number, flatten
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.finding import Finding
from mla_watch.model.wording import plural
from mla_watch.rules.config.lint import lint
from mla_watch.rules.lint_rules import blocks_sweep
from mla_watch.runs.records.launch import read_launches
from mla_watch.sources.config.edits import applied
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.sources.config.yaml_file import Document, parse_yaml
from mla_watch.verdict.severities import as_preferred

from .space import Axis, Setting, corners, describe

FOLDER_SUFFIX = ".sweep"
# Settings outside the behaviors that change what is learned, with the trainer's defaults.
GAME_DEFAULTS = {
    ("env_settings", "num_envs"): 1,
    ("env_settings", "num_areas"): 1,
    ("engine_settings", "time_scale"): 20,
}


@dataclass(frozen=True)
class SweepSpec:
    """`trials` is the number of settings to search, and None for a grid."""

    job: Job
    axes: Sequence[Axis]
    seed_count: int
    trials: int | None
    prunes: bool
    lints: bool
    trainer: str | None
    # The user's config, with no practice fault planted.
    written: TrainerConfig
    by_success: bool = False

    @property
    def name(self) -> str:
        return self.job.options.run_id

    @property
    def folder(self) -> Path:
        return self.job.options.results_dir / f"{self.name}{FOLDER_SUFFIX}"

    @property
    def seeds(self) -> range:
        given = as_number(self.job.options.config.section("env_settings").get("seed"))
        first = int(given) if given is not None and given >= 0 else 1
        return range(first, first + self.seed_count)

    @property
    def setting_count(self) -> int:
        return self.trials or len(corners(self.axes))

    @property
    def size(self) -> str:
        runs = plural(self.setting_count * self.seed_count, "run")
        return f"{runs}: {plural(self.setting_count, 'setting')} with {plural(self.seed_count, 'seed')} each"

    def run_id(self, setting: int, seed: int) -> str:
        return f"{self.name}-{setting:02}-s{seed}"

    def taken_folders(self) -> list[Path]:
        pairs = itertools.product(range(1, self.setting_count + 1), self.seeds)
        return [path for pair in pairs if os.path.exists(path := self.job.options.results_dir / self.run_id(*pair))]

    def new_problems(self, setting: Setting) -> list[Finding]:
        """What the setting adds to the config's own problems."""
        if not self.lints:
            return []
        known = {(problem.key, problem.message) for problem in self._problems({})}
        return [problem for problem in self._problems(setting) if (problem.key, problem.message) not in known]

    def check(self) -> list[str]:
        """Refuses what cannot work, and returns warnings."""
        self._check_flags()
        warnings = {}
        for setting in corners(self.axes):
            for problem in self.new_problems(setting):
                text = f"With {describe(setting)}: {problem.message} {problem.fix}"
                if blocks_sweep(problem):
                    raise MlaWatchError(f"{text} To try anyway, add --no-lint.")
                warnings[problem.rule, problem.message] = text
        return list(warnings.values())

    def refuse_if_edited(self, run_id: str, setting: Setting) -> None:
        """Runs that were trained under another config would be ranked beside the new ones."""
        options = self.job.options
        for launch in read_launches(options.results_dir / run_id)[-1:]:
            now = _what_is_learned(
                options.with_config(applied(options.written, setting)).config, str(self.job.practice or "")
            )
            then = _what_is_learned(TrainerConfig(launch.config), launch.practice)
            if key := next((key for key in sorted({*then, *now}) if then.get(key) != now.get(key)), None):
                raise MlaWatchError(
                    f"Run {run_id!r} was trained with `{key}` {then.get(key, 'unset')}, and now it is "
                    f"{now.get(key, 'unset')}. Such runs cannot be ranked together. "
                    "Change it back, or choose a new --run-id."
                )

    def _check_flags(self) -> None:
        options = self.job.options
        if not options.game:
            raise MlaWatchError(
                "The Unity Editor cannot be swept, as it plays one run at a time. "
                "Build the game and give it as --env, or add --practice."
            )
        if self.by_success and not self.job.inspects:
            raise MlaWatchError("--metric success needs the inspection, which counts endings. Leave out --no-inspect.")
        if "--verbose" in options.command.flags:
            raise MlaWatchError("A sweep has no --verbose. Each run keeps the trainer's output in its own folder.")
        if not options.command.config:
            raise MlaWatchError("A sweep needs a trainer config to vary. Give one, such as config/trainer_config.yaml.")
        if not self.trials and any(axis.scale for axis in self.axes):
            raise MlaWatchError("A range needs --trials N, the number of settings to try in it.")
        if self.trials and not any(axis.scale for axis in self.axes):
            raise MlaWatchError(
                "--trials searches a range, such as --set learning_rate=log:1e-5:1e-2. A grid runs whole."
            )
        if options.resume and not os.path.isdir(self.folder):
            raise MlaWatchError(
                f"There is no sweep {self.name!r} in {options.results_dir} to resume. Leave out --resume."
            )
        taken = next(filter(os.path.exists, [self.folder, *self.taken_folders()]), None)
        if taken and not (options.resume or options.force):
            raise MlaWatchError(
                f"{taken} already exists. Choose a new --run-id, add --resume to go on, or --force to overwrite."
            )

    def _problems(self, setting: Setting) -> list[Finding]:
        document = parse_yaml(Document(Path(), yaml.safe_dump(applied(self.written, setting)), "utf-8"))
        problems = as_preferred(lint(document, runs_here=self.job.runs_here), self.job.watch_config)
        return [problem for problem in problems if problem.severity != "note"]


def _what_is_learned(config: TrainerConfig, practice: str) -> dict[str, Any]:
    values: dict[str, Any] = {f"environment_parameters.{name}": lessons for name, lessons in config.curricula.items()}
    for name in ("", *config.behavior_names):
        values |= flatten(config.behavior(name).values, f"{name}." if name else "")
    for (section, key), default in GAME_DEFAULTS.items():
        values |= flatten({key: config.section(section).get(key) or default})
    # A resume and --initialize-from change `init_path`, and how many checkpoints are kept changes nothing learned.
    harmless = ("init_path", "keep_checkpoints", "checkpoint_interval")
    return {key: value for key, value in values.items() if not key.endswith(harmless)} | {"--practice": practice}

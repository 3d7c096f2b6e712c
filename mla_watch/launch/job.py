"""A training as the user asked for it, checked before any trainer is looked for."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from mla_watch.launch.train.early_stopping import StopConditions
from mla_watch.model.config.trainer_schema import MOVED_KEYS
from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.finding import Finding
from mla_watch.model.location import Location
from mla_watch.model.wording import did_you_mean
from mla_watch.rules.config.lint import lint, unreadable
from mla_watch.rules.lint_rules import blocks_sweep, is_about_resume
from mla_watch.sources.config.edits import Edits, applied
from mla_watch.sources.config.game_arguments import revealed_config
from mla_watch.sources.config.run_options import CommandLine, RunOptions
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.sources.config.yaml_file import Document, YamlError, parse_yaml, read_yaml
from mla_watch.sources.project.root import find_project
from mla_watch.verdict.severities import as_preferred

from .builds import refuse_build_as_config
from .practice import BUILT_IN_CONFIGS, Practice, with_practice_game


@dataclass(frozen=True)
class Job:
    # As typed, to suggest commands from.
    command: CommandLine
    options: RunOptions
    watch_config: WatchConfig
    practice: Practice | None
    problems: tuple[Finding, ...]
    config_is_utf8: bool
    # False where a cluster trains, whose files cannot be seen from here.
    runs_here: bool = True
    # The root of the Unity project, if it is known.
    project: Path | None = None
    is_checked: bool = True
    # Why the project that the user named is none.
    project_trouble: str = ""
    stop_conditions: StopConditions = field(default_factory=StopConditions)
    restarts: int = 0
    inspects: bool = True
    # How often a status goes to --notify.
    status_seconds: float | None = None
    # Whether notifications may quote scripts and exceptions.
    notifies_with_source: bool = False
    # What was given to --set, to suggest commands with.
    edits: tuple[str, ...] = ()
    # For the launch's record.
    note: str = ""
    own_flags: tuple[str, ...] = ()
    retry_of: str = ""
    config_files: dict[str, dict[str, Any]] = field(default_factory=dict)
    # A trial is run again elsewhere if its watcher is lost, so its trainer must not go on alone.
    ends_with_watcher: bool = False

    def refuse_if_hopeless(self) -> None:
        if any(problem.severity == "critical" for problem in self.problems):
            raise MlaWatchError("This config cannot work. Fix what is CRITICAL above, or add --no-lint to try anyway.")


def make_job(
    command: CommandLine,
    watch_config: WatchConfig,
    practice: Practice | None,
    check: bool = True,
    runs_here: bool = True,
    edits: Edits | None = None,
) -> Job:
    if practice and not command.config:
        command = replace(command, config=BUILT_IN_CONFIGS[practice.variant])
    refuse_build_as_config(command.config)
    document: Document | None = None
    problems: list[Finding] = []
    try:
        document = read_yaml(command.config) if command.config else None
    except YamlError as error:
        problems = [unreadable(error)]
    options = RunOptions(command, TrainerConfig(document.data if document else {}))
    is_users = document and command.config not in BUILT_IN_CONFIGS.values()
    files = {str(command.config): options.written.data} if is_users else {}
    if document:
        problems = lint(document, options.config, runs_here)
    if edits and not (problems and document is None):
        options = options.with_config(applied(options.written, edits))
        problems = _after_edits(problems, document, options, check)
    # What a resume costs is said later, when the run's own files have been looked at.
    problems = [problem for problem in problems if not (options.resume and is_about_resume(problem))]
    if practice:
        options = with_practice_game(options.with_config(practice.plant(options.written).data) if document else options)
    options = options.with_config(revealed_config(options.written.data))
    options.refuse_lost_game_arguments()
    is_utf8 = document is None or document.encoding.startswith("utf-8")
    problems = as_preferred(problems, watch_config) if check else []
    # The practice game is no part of the user's project.
    has_project = runs_here and (not practice or watch_config.project)
    project, trouble = project_of(watch_config, command.config, options.folder) if has_project else (None, "")
    job = Job(command, options, watch_config, practice, tuple(problems), is_utf8, runs_here, project, check)
    return replace(job, config_files=files, project_trouble=trouble)


def project_of(watch_config: WatchConfig, *near: Path | None) -> tuple[Path | None, str]:
    """Its root, or what is wrong with the named one. That never stops a training."""
    try:
        return find_project(*near, named=watch_config.project), ""
    except (MlaWatchError, OSError) as error:
        return None, str(error)


def _after_edits(before: list[Finding], file: Document | None, options: RunOptions, check: bool) -> list[Finding]:
    """The problems of the edited config, each at its line in the user's file."""
    known = {(problem.key, problem.message): problem for problem in before}
    problems = []
    for problem in lint(parse_yaml(Document(Path(), yaml.safe_dump(options.written.data), "utf-8")), options.config):
        if (problem.key, problem.message) in known:
            problems.append(known[problem.key, problem.message])
        elif check and blocks_sweep(problem):
            name = problem.key.rpartition(".")[2]
            hint = did_you_mean(name, MOVED_KEYS, 1) if name not in MOVED_KEYS else ""
            fix = hint if hint and problem.rule == "config-unknown-key" else f" {problem.fix}"
            raise MlaWatchError(f"With that --set: {problem.message}{fix} To try anyway, add --no-lint.")
        else:
            location = Location(str(file.path), file.line_of(tuple(problem.key.split(".")))) if file else None
            problems.append(replace(problem, location=location))
    return problems

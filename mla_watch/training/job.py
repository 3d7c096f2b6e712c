"""A training as the user asked for it, checked before any trainer is looked for."""

from dataclasses import dataclass, field, replace

from mla_watch.errors import MlaWatchError
from mla_watch.settings.lint import as_preferred, lint, unreadable
from mla_watch.settings.lint.problem import Problem
from mla_watch.settings.trainer_config import TrainerConfig
from mla_watch.settings.watch_config import WatchConfig
from mla_watch.settings.yaml_file import Document, YamlError, read_yaml

from .builds import refuse_build_as_config
from .early_stopping import StopConditions
from .practice import BUILT_IN_CONFIGS, Practice, with_practice_game
from .run_options import CommandLine, RunOptions


@dataclass(frozen=True)
class Job:
    # As typed, to suggest commands from.
    command: CommandLine
    options: RunOptions
    watch_config: WatchConfig
    practice: Practice | None
    problems: tuple[Problem, ...]
    config_is_utf8: bool
    # False where a cluster trains, whose files cannot be seen from here.
    runs_here: bool = True
    stop_conditions: StopConditions = field(default_factory=StopConditions)
    restarts: int = 0
    inspects: bool = True
    # For the launch's record.
    note: str = ""
    own_flags: tuple[str, ...] = ()
    retry_of: str = ""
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
) -> Job:
    if practice and not command.config:
        command = replace(command, config=BUILT_IN_CONFIGS[practice.variant])
    refuse_build_as_config(command.config)
    document: Document | None = None
    problems: list[Problem] = []
    try:
        document = read_yaml(command.config) if command.config else None
    except YamlError as error:
        problems = [unreadable(error)]
    options = RunOptions(command, TrainerConfig(document.data if document else {}))
    if document:
        # What a resume costs is said later, when the run's own files have been looked at.
        problems = [p for p in lint(document, options.config, runs_here) if not (options.resume and p.is_about_resume)]
    if practice:
        options = with_practice_game(options.with_config(practice.plant(options.written).data) if document else options)
    is_utf8 = document is None or document.encoding.startswith("utf-8")
    problems = as_preferred(problems, watch_config) if check else []
    return Job(command, options, watch_config, practice, tuple(problems), is_utf8, runs_here)

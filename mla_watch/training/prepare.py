"""From what the user typed to a launch that can work."""

from dataclasses import dataclass, replace

from mla_watch.errors import MlaWatchError
from mla_watch.install.trainer import Trainer
from mla_watch.settings.lint import as_preferred, lint, unreadable
from mla_watch.settings.lint.problem import Problem
from mla_watch.settings.trainer_config import TrainerConfig
from mla_watch.settings.watch_config import WatchConfig
from mla_watch.settings.yaml_file import Document, YamlError, read_yaml

from .builds import refuse_build_as_config
from .early_stopping import StopConditions
from .job import Job
from .practice import DEFAULT_CONFIG, Practice, python_for_practice, with_practice_game
from .run_options import CommandLine, RunOptions


@dataclass(frozen=True)
class Draft:
    """A job but for its trainer, so that nobody installs one only to hear of a typo."""

    options: RunOptions
    watch_config: WatchConfig
    practice: Practice | None
    problems: tuple[Problem, ...]
    typed: RunOptions
    config_is_utf8: bool
    # False where a cluster trains, whose files cannot be seen from here.
    runs_here: bool = True

    def refuse_if_hopeless(self) -> None:
        if any(problem.severity == "critical" for problem in self.problems):
            raise MlaWatchError("This config cannot work. Fix what is CRITICAL above, or add --no-lint to try anyway.")

    def job(self, trainer: Trainer, conditions: StopConditions | None = None, restarts: int = 0) -> Job:
        if self.practice:
            python_for_practice(trainer)
        # These stay open on the run. Too few summaries need not: the verdict then says "too early".
        warnings = tuple(p for p in self.problems if p.severity != "note" and p.rule != "config-few-summaries")
        conditions = conditions or StopConditions()
        return Job(
            trainer,
            self.options,
            self.watch_config,
            self.practice,
            warnings,
            self.config_is_utf8,
            conditions,
            restarts,
            typed=self.typed,
        )


def draft(
    command: CommandLine,
    watch_config: WatchConfig,
    practice: Practice | None,
    check: bool = True,
    runs_here: bool = True,
) -> Draft:
    if practice and not command.config:
        command = replace(command, config=DEFAULT_CONFIG)
    refuse_build_as_config(command.config)
    document: Document | None = None
    problems: list[Problem] = []
    try:
        document = read_yaml(command.config) if command.config else None
    except YamlError as error:
        problems = [unreadable(error)]
    written = TrainerConfig(document.data if document else {})
    typed = RunOptions(command, written)
    if document:
        # What a resume costs is said later, when the run's own files have been looked at.
        problems = [
            p for p in lint(document, typed.config, runs_here) if not (typed.resume and p.rule == "config-resume")
        ]
    options = typed.with_config(practice.plant(written).data) if practice and document else typed
    return Draft(
        with_practice_game(options) if practice else options,
        watch_config,
        practice,
        tuple(as_preferred(problems, watch_config)) if check else (),
        typed,
        document is None or document.encoding.startswith("utf-8"),
        runs_here,
    )

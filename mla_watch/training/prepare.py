"""From what the user typed to a job that is ready to launch."""

from collections.abc import Callable
from dataclasses import replace

from mla_watch.settings.preferences import Options
from mla_watch.settings.trainer_config import TrainerConfig
from mla_watch.settings.yaml_file import read_yaml

from .job import Job
from .plan import CommandLine, Plan
from .practice_run import DEFAULT_CONFIG, Practice, python_for_practice, with_practice_game
from .trainer import Trainer


def prepare(command: CommandLine, find: Callable[[], Trainer], options: Options, practice: Practice | None) -> Job:
    """The trainer is looked for last, so that nobody installs one only to hear of a typo."""
    if practice and not command.config:
        command = replace(command, config=DEFAULT_CONFIG)
    document = read_yaml(command.config) if command.config else None
    written = TrainerConfig(document.data if document else {})
    planted = practice.plant(written) if practice else written
    plan = Plan(command, planted)
    if practice:
        plan = with_practice_game(plan)
    trainer = find()
    if practice:
        python_for_practice(trainer)
    is_utf8 = document is None or document.encoding.startswith("utf-8")
    return Job(trainer, plan, options, practice, planted is not written, is_utf8)

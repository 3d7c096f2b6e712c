"""Starts the process of a plan. This is the only place where a plan becomes a command line."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import yaml

from mla_watch import in_trainer
from mla_watch.launch.install.trainer import Trainer
from mla_watch.launch.process.control_dir import ControlDir
from mla_watch.launch.process.trainer_process import TrainerProcess

from .plan import LaunchPlan

PLAYTEST_ENTRY = Path(in_trainer.__file__).with_name("run_playtest.py")


def start_trainer(
    plan: LaunchPlan, trainer: Trainer, control_dir: ControlDir, hook_settings: Mapping[str, object], output_copy: Path
) -> TrainerProcess:
    """Starts `mlagents-learn` with our hooks."""
    command = plan.options.command
    if plan.options.is_derived:
        control_dir.config.write_text(yaml.safe_dump(plan.options.written.data), encoding="ascii")
        command = replace(command, config=control_dir.config)
    return TrainerProcess(
        trainer,
        command.arguments,
        control_dir,
        output_copy=output_copy,
        practice_flags=_practice_flags(plan, plan.options.copies),
        reads_utf8=plan.config_is_utf8,
        ends_with_us=plan.ends_with_watcher,
        hook_settings=hook_settings,
        listen=plan.flags.listen,
    )


def start_experiments(
    plan: LaunchPlan, trainer: Trainer, control_dir: ControlDir, experiments: Mapping[str, object]
) -> TrainerProcess:
    """Starts a playtest in the trainer's Python. It takes no arguments, and plays one copy of the game."""
    return TrainerProcess(
        trainer,
        [],
        control_dir,
        practice_flags=_practice_flags(plan, copies=1),
        ends_with_us=plan.ends_with_watcher,
        hook_settings={"playtest": experiments},
        entry=PLAYTEST_ENTRY,
        listen=plan.flags.listen,
    )


def _practice_flags(plan: LaunchPlan, copies: int) -> list[str] | None:
    return plan.practice.game_flags(plan.first_step, copies) if plan.practice else None

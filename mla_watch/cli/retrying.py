"""The steps of `retry`: plan, show, train, and sum up."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mla_watch.comparison.outcome import reward_changes
from mla_watch.comparison.track import tracks_of
from mla_watch.display.console.terminal import Terminal, plain
from mla_watch.display.views.retry import show_outcome, show_plan
from mla_watch.errors import MlaWatchError
from mla_watch.exit_codes import ExitCode
from mla_watch.in_trainer.inspection.project import find_project
from mla_watch.logs.layout import discover
from mla_watch.logs.lookup import RunFinder
from mla_watch.settings.edits import parse_edits
from mla_watch.settings.game_record import differences
from mla_watch.settings.trainer_config import read_config
from mla_watch.training.fingerprints import record_game
from mla_watch.training.last_launch import LastLaunch, last_launch
from mla_watch.training.practice import Practice
from mla_watch.training.retry import Plan, free_run_id, plan_retry, same_try, save_config
from mla_watch.training.run_options import CommandLine, RunOptions
from mla_watch.watching.diagnose import Diagnosis, diagnosis_of, replay
from mla_watch.watching.liveness import run_state
from mla_watch.watching.watch_config import read_watch_config
from mla_watch.wording import command_line

from .launching import job_from, read_practice, start_training
from .options import Variant
from .progress import working
from .train_flags import TrainFlags


def try_again(
    name: str,
    arguments: Sequence[str],
    flags: TrainFlags,
    run_id: str | None,
    results_dir: Path | None,
    known_flags: Sequence[str],
) -> int:
    typed, edits = CommandLine.parse(arguments), flags.edits or ()
    # The trainer takes abbreviations, which would reach it unchecked.
    run_id, results_dir = typed.given.get("run_id", run_id), typed.given.get("results_dir", results_dir)
    typed = typed.without("run-id", "results-dir")
    terminal, run = Terminal(), RunFinder(results_dir and Path(results_dir)).find_one(name)
    watch_config = read_watch_config(config=typed.config)
    with working("Reading the run"):
        watch = replay(run, watch_config)
    before = diagnosis_of(watch)
    if before.framework != "ml-agents":
        raise MlaWatchError(f"{run.run_id} is no run of ML-Agents, so it cannot be trained again from here.")
    if "resume" in typed.given:
        raise MlaWatchError("`retry` starts a new run. To go on with this one, use `mla-watch train` with --resume.")
    launch = last_launch(run.path)
    if (given := read_config(typed.config)) and not given.data:
        raise MlaWatchError(f"{typed.config} is no trainer config. Leave it out to use the run's own.")
    plan = plan_retry(before, given or launch.config, parse_edits(edits))
    folder = run.path.parent / (run_id or free_run_id(run.path, run.path.parent))
    old, new = run.path.resolve(), folder.resolve()
    if new.is_relative_to(old) or old.is_relative_to(new):
        raise MlaWatchError("The new run needs a folder apart from the old one's. Give another --run-id.")
    terminal.say(plain(f"Another try of {run.run_id}", "bold"))
    show_plan(terminal, plan, len(before.behaviors) == 1)
    for edit in edits:
        terminal.say(plain(f"As typed: {edit}"), indent=2)
    game_changes = _game_changes(launch, find_project(run.path))
    for change in game_changes or ():
        terminal.say(plain(f"Since then: {change}"), indent=2)
    has_news = bool(typed.arguments or flags.typed or game_changes) or run_state(watch) == "failed"
    if (
        not has_news
        and (code := _refuse_a_repeat(terminal, before, plan, launch, game_changes is not None)) is not None
    ):
        return code
    config = save_config(plan.config, folder)
    terminal.verbatim(f"Config: {config}", indent=2)
    where = f"--results-dir={run.path.parent}", f"--run-id={os.path.relpath(folder, run.path.parent)}"
    command = CommandLine(config, (*launch.command.flags, *where, *typed.flags), typed.game_arguments)
    # The saved config has the edits already.
    flags = replace(flags.over(launch.record.own_flags if launch.record else ()), edits=None)
    job = job_from(command, flags, _game(launch, typed, flags), launch.record.options if launch.record else None)
    job = replace(job, retry_of=os.path.relpath(run.path, folder))
    code = start_training(terminal, job, flags.trainer, flags.verbose, flags.notify or (), known_flags).exit_code
    if code in (ExitCode.OK, ExitCode.STOPPED_BY_ALERT) and (found := discover(folder)) and found[0].behaviors:
        again = replay(found[0], watch_config)
        rewards = reward_changes(tracks_of(watch, "before"), tracks_of(again, "after"))
        show_outcome(terminal, before, diagnosis_of(again), rewards)
    return code


def _game(launch: LastLaunch, typed: CommandLine, flags: TrainFlags) -> Practice | None:
    """The practice game of the last launch. Any of the game's flags leaves its faults out, and --env all of it."""
    if not launch.practice or "env" in typed.given:
        return read_practice(flags.practice, flags.practice_variant, flags.practice_fault)
    if not (flags.practice or flags.practice_variant or flags.practice_fault):
        return launch.practice
    return read_practice(True, flags.practice_variant or Variant(launch.practice.variant), flags.practice_fault)


def _game_changes(launch: LastLaunch, project: Path | None) -> list[str] | None:
    """Empty only if the game is surely the same. In the Editor, a scene can change unseen."""
    if launch.practice:
        return []
    if not launch.record or not (then := launch.record.game):
        return None
    now = record_game(RunOptions(launch.command, launch.config), project)
    if then.build and now.build:
        return differences(then, now) if then.build != now.build else []
    return differences(then, now) or None


def _refuse_a_repeat(
    terminal: Terminal, run: Diagnosis, plan: Plan, launch: LastLaunch, knows_game: bool
) -> int | None:
    """The exit code, if training would only do again what was done."""
    if plan.changes:
        if not (twin := same_try(run.path, plan.config, [behavior.name for behavior in run.behaviors])):
            return None
        terminal.say(f"{twin.name} has tried that already. See `{command_line('mla-watch', 'check', twin)}`.")
        return ExitCode.PROBLEM
    if not plan.manual:
        is_sound = not plan.remarks and not run.open_warnings
        advice = "Its verdict names no change." if is_sound else "No change is left to try."
        terminal.say(f"{advice} Give one with --set KEY=VALUE, or another seed with --seed.")
        return ExitCode.OK if is_sound else ExitCode.PROBLEM
    if not knows_game:
        terminal.say(
            "If you have made that edit, this run checks it. If not, press Ctrl+C and make it first.", indent=2
        )
        return None
    edit = (
        "Add --practice to play the practice game without its faults."
        if launch.practice
        else ("Make the edit, build the game again, and run this command again to check it.")
    )
    terminal.say(f"The game has not changed since that run, so nothing was started. {edit}")
    return ExitCode.PROBLEM

"""The steps of `retry`: plan, show, train, and sum up."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from mla_watch.launch.job import project_of
from mla_watch.launch.last_launch import LastLaunch, last_launch
from mla_watch.launch.retry import Plan, config_beside, free_run_id, plan_retry, same_try, tries_of
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.exit_codes import ExitCode
from mla_watch.model.wording import command_line
from mla_watch.runs.comparison.outcome import reward_changes
from mla_watch.runs.comparison.track import tracks_of
from mla_watch.runs.diagnose import Diagnosis, diagnosis_of, replay
from mla_watch.runs.differences.settings import config_differences
from mla_watch.runs.layout import discover
from mla_watch.runs.liveness import run_state
from mla_watch.runs.lookup import RunFinder
from mla_watch.runs.watch_config import read_watch_config
from mla_watch.sources.config.edits import applied, parse_edits
from mla_watch.sources.config.run_options import CommandLine, RunOptions, split_game_arguments
from mla_watch.sources.config.trainer_config import TrainerConfig, read_config
from mla_watch.views.console.progress import working
from mla_watch.views.console.terminal import Terminal, plain
from mla_watch.views.formats.comparison_text import source_rows
from mla_watch.views.screens.game_changes import change_lines
from mla_watch.views.screens.retry import show_differences, show_outcome, show_plan

from .game_since import GameSince, game_since
from .launching import start_training
from .repeating import edited_config, repeated_command, repeated_game, repeated_job
from .train_flags import TrainFlags

# Flags that change neither the game nor what is learned: the trainer's, then ours.
INCIDENTAL = {
    *("force", "debug", "base_port", "timeout_wait", "torch_device", "no_graphics", "no_graphics_monitor"),
    *("width", "height", "quality_level", "max_lifetime_restarts", "restarts_rate_limit_n"),
    *("restarts_rate_limit_period_s", "listen"),
}
ONLY_TELLING = {"note", "notify", "notify_every", "with_source", "verbose"}


def try_again(
    name: str,
    arguments: Sequence[str],
    flags: TrainFlags,
    run_id: str | None,
    results_dir: Path | None,
    known_flags: Sequence[str],
    typed_command: Sequence[str],
) -> int:
    if name.startswith("-"):
        raise MlaWatchError(f"Name the run first, and {name.partition('=')[0]} after it.")
    typed, edits = CommandLine.parse(arguments), flags.edits or ()
    # The trainer takes abbreviations, which would reach it unchecked.
    run_id, results_dir = typed.given.get("run_id", run_id), typed.given.get("results_dir", results_dir)
    typed = typed.without("run-id", "results-dir")
    terminal, run = Terminal(), RunFinder(results_dir and Path(results_dir)).find_one(name)
    goal = flags.goal and flags.goal.value
    watch_config = read_watch_config(
        flags.settings, typed.config, goal, flags.strict, flags.ignore or (), flags.project
    )
    with working("Reading the run"):
        watch = replay(run, watch_config)
    before = diagnosis_of(watch)
    if before.framework != "ml-agents":
        raise MlaWatchError(f"{run.run_id} is not an ML-Agents run, so it cannot be trained again from here.")
    if "resume" in typed.given:
        _refuse_to_resume(run.path, run_id)
    launch = last_launch(run.path)
    folder = run.path.parent / (run_id or free_run_id(run.path, run.path.parent))
    old, new = run.path.resolve(), folder.resolve()
    if new.is_relative_to(old) or old.is_relative_to(new):
        raise MlaWatchError("The new run needs a folder apart from the old one's. Give another --run-id.")
    terminal.say(plain(f"Another try of {run.run_id}", "bold"))
    # By the time that a command for an edited file is typed, this one has taken the run-id.
    ours, of_the_game = split_game_arguments(typed_command)
    for_the_file = [*CommandLine(None, tuple(ours)).without("run-id").flags, *of_the_game]
    chosen = typed.config or edited_config(terminal, launch, for_the_file)
    if (given := read_config(chosen)) and not given.data:
        raise MlaWatchError(f"{chosen} is no trainer config. Leave it out to use the run's own.")
    given = launch.fitted(given) if given else None
    if typed.config and given and (found := config_differences(launch.config, given, shared_only=not launch.record)):
        terminal.say(f"{chosen} differs from the run:", indent=2)
        show_differences(terminal, found, "in the file")
    plan = plan_retry(before, launch.config, given, parse_edits(edits))
    show_plan(terminal, plan, len(before.behaviors) == 1)
    for edit in edits:
        terminal.say(plain(f"As typed: {edit}"), indent=2)
    named = watch_config.over(launch.record.options) if launch.record else watch_config
    project, _ = project_of(named, chosen, run.path)
    since = game_since(run.path, launch, project, flags.scenes or named.scenes, [b.name for b in before.behaviors])
    _show_game(terminal, since)
    command, game = repeated_command(launch, typed), repeated_game(launch, typed, flags)
    asked = TrainerConfig(applied(given or launch.config, parse_edits(edits)))
    is_new = _trains_differently(launch, command, asked) or game != launch.practice or since.has_changed
    if not is_new and run_state(watch) != "failed":
        knows_game = since.has_changed is not None
        # Such as --max-time. Where the game cannot be seen, a note may be the only word of an edit.
        has_wish = bool(flags.typed - ONLY_TELLING or typed.flags or (flags.note and not knows_game))
        if (code := _refuse_a_repeat(terminal, before, plan, launch, knows_game, has_wish)) is not None:
            return code
    command = command.plus(f"--results-dir={run.path.parent}", f"--run-id={os.path.relpath(folder, run.path.parent)}")
    # The saved config has the edits already.
    flags = replace(flags.over(launch.own_flags), edits=None)
    with config_beside(plan.config, folder) as config:
        terminal.verbatim(f"Config: {config}", indent=2)
        job = repeated_job(launch, replace(command, config=config), flags, game, chosen)
        job = replace(job, retry_of=os.path.relpath(run.path, folder))
        code = start_training(terminal, job, flags.trainer, flags.verbose, flags.notify or (), known_flags).exit_code
    if code in (ExitCode.OK, ExitCode.STOPPED_BY_ALERT) and (runs := discover(folder)) and runs[0].behaviors:
        again = replay(runs[0], watch_config)
        rewards = reward_changes(tracks_of(watch, "before"), tracks_of(again, "after"))
        show_outcome(terminal, before, diagnosis_of(again), rewards)
    return code


def _refuse_to_resume(run: Path, run_id: str | None) -> NoReturn:
    """After Ctrl+C, the same command with --resume means the try that it began."""
    meant = run.parent / run_id if run_id else next(iter(tries_of(run)), run)
    command = command_line("mla-watch", "train", "--resume", f"--run-id={meant.name}", f"--results-dir={meant.parent}")
    raise MlaWatchError(f"`retry` starts a new run. To go on with {meant.name}, run `{command}`.")


def _trains_differently(launch: LastLaunch, command: CommandLine, config: TrainerConfig) -> bool:
    then = launch.command.given
    found = config_differences(launch.options.config, RunOptions(command, config).config)
    return (
        any(each.key.rpartition(".")[2] not in INCIDENTAL for each in found)
        or any(value != then.get(key) for key, value in command.given.items() if key not in INCIDENTAL)
        or command.game_arguments[1:] != launch.command.game_arguments[1:]
    )


def _show_game(terminal: Terminal, since: GameSince) -> None:
    rows = source_rows(since.edits.source) if since.edits else []
    way = "`mla-watch compare` of the two runs has all, with `--markdown --with-source`."
    for line in change_lines(since.sentences, rows, way, "Since then: "):
        terminal.say(line, indent=2)
    if since.edits and since.has_changed is False:
        terminal.say("The build is the same, so it does not have these edits. Build the game again.", indent=2)
    elif since.edits is not None and since.has_changed is None:
        terminal.say("No change was found in the agents' scripts and settings, as they are saved.", indent=2)


def _refuse_a_repeat(
    terminal: Terminal, run: Diagnosis, plan: Plan, launch: LastLaunch, knows_game: bool, has_wish: bool
) -> int | None:
    """The exit code, if training would only do again what was done. No wish makes up for an unchanged game."""
    if has_wish and (plan.changes or not plan.manual):
        return None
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

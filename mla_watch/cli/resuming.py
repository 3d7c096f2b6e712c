"""The steps of `train`, where a resume is held against the run's last launch."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from mla_watch.launch.job import Job
from mla_watch.launch.last_launch import LastLaunch, last_launch
from mla_watch.launch.practice import BUILT_IN_CONFIGS
from mla_watch.launch.retry import config_beside
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.wording import command_line
from mla_watch.runs.differences.settings import Difference, config_differences, launch_differences
from mla_watch.runs.layout import RESULTS_FOLDERS
from mla_watch.sources.config.run_options import CommandLine, RunOptions, split_game_arguments
from mla_watch.sources.config.trainer_config import TrainerConfig, read_config
from mla_watch.views.console.terminal import Terminal
from mla_watch.views.screens.retry import show_differences

from .launching import job_from, read_practice
from .repeating import edited_config, repeated_command, repeated_game, repeated_job
from .train_flags import TrainFlags


@contextlib.contextmanager
def planned_training(
    terminal: Terminal, typed: CommandLine, flags: TrainFlags, typed_command: Sequence[str]
) -> Iterator[tuple[Job, TrainFlags]]:
    """The job of a `train` command, with the flags that hold for it."""
    run = _resumed_run(typed, flags) if "resume" in typed.given and not typed.config else None
    if not run or not (launch := _known_launch(run.folder)):
        if run and not flags.practice:
            terminal.say(
                f"Warning: {run.folder} has no record of its config, so this resume gets the trainer's defaults. "
                "If the run had a config, press Ctrl+C and add it to the command."
            )
        job = job_from(typed, flags, read_practice(flags.practice, flags.practice_variant, flags.practice_fault))
        if job.options.resume and (earlier := _known_launch(job.options.folder)):
            _say_what_differs(terminal, earlier, job)
        yield job, flags
        return
    # The weights come from the run itself. With --inference, someone wants to see the game.
    unseen = ("no-graphics", "no-graphics-monitor") if "inference" in typed.given else ()
    replaced = (key.replace("_", "-") for key in typed.given)
    taken = replace(launch, command=launch.command.without("initialize-from", *unseen, *replaced))
    _say_what_is_taken(terminal, run.run_id, taken, flags)
    chosen = edited_config(terminal, launch, _in_full(taken, run, flags, typed_command))
    command = repeated_command(taken, typed.without("run-id", "results-dir"))
    command = command.plus(f"--run-id={run.run_id}", f"--results-dir={run.results_dir}")
    config = launch.fitted(given) if (given := read_config(chosen)) else launch.config
    flags = flags.over(launch.own_flags)
    with contextlib.ExitStack() as stack:
        path = _file_with(config, launch) or stack.enter_context(config_beside(config, run.folder))
        job = repeated_job(launch, replace(command, config=path), flags, repeated_game(launch, typed, flags), chosen)
        if not chosen:
            _say_what_differs(terminal, launch, job)
        yield job, flags


def _resumed_run(typed: CommandLine, flags: TrainFlags) -> RunOptions | None:
    """Where the run is, with no config to say it."""
    if flags.practice and (game := read_practice(True, flags.practice_variant, ())):
        places = [RunOptions(typed, read_config(BUILT_IN_CONFIGS[game.variant]) or TrainerConfig({}))]
    else:
        places = [RunOptions(typed, TrainerConfig({}))]
    places += [
        RunOptions(typed, TrainerConfig({"checkpoint_settings": {"results_dir": each}})) for each in RESULTS_FOLDERS
    ]
    return next((each for each in places if os.path.isdir(each.folder)), None)


def _known_launch(run: Path) -> LastLaunch | None:
    try:
        return last_launch(run)
    except MlaWatchError:
        return None


def _file_with(config: TrainerConfig, launch: LastLaunch) -> Path | None:
    """The file that the run came from, while it has just these settings. From elsewhere, its paths would be wrong."""
    for path in () if launch.home else launch.config_files:
        with contextlib.suppress(MlaWatchError):
            if (held := read_config(path)) and not config_differences(config, launch.fitted(held)):
                return None if held.section("checkpoint_settings").get("inference") else path
    return None


def _recorded_flags(launch: LastLaunch, typed: TrainFlags) -> list[str]:
    game = None if typed.practice else launch.practice
    judged = launch.record.options.flags if launch.record else {}
    return [
        *launch.command.flags,
        *launch.own_flags,
        *([*game.flags_to_repeat(), *(f"--practice-fault={fault}" for fault in game.faults)] if game else []),
        *([f"--goal={judged['goal']}"] if judged.get("goal") else []),
        *(["--strict"] if judged.get("strict") else []),
        *(f"--ignore={rule}" for rule in dict.fromkeys(judged.get("ignore", ()))),
        *([f"--project={judged['project']}"] if judged.get("project") else []),
        *(f"--scene={scene}" for scene in judged.get("scenes", ())),
    ]


def _in_full(launch: LastLaunch, run: RunOptions, flags: TrainFlags, typed_command: Sequence[str]) -> list[str]:
    """With the run's flags spelt out, as a command that names a config takes none from the run."""
    (name, *ours), game = split_game_arguments(typed_command)
    kept = CommandLine(None, tuple(ours)).without("run-id", "results-dir").flags
    where = f"--run-id={run.run_id}", f"--results-dir={run.results_dir}"
    return [name, *_recorded_flags(launch, flags), *kept, *where, *(game or launch.command.game_arguments)]


def _say_what_is_taken(terminal: Terminal, run_id: str, launch: LastLaunch, typed: TrainFlags) -> None:
    flags = _recorded_flags(launch, typed)
    terminal.say(f"No config was given, so {run_id} goes on with its own config{' and flags:' if flags else '.'}")
    if flags:
        terminal.verbatim(command_line(*flags), indent=2)
    if launch.command.game_arguments:
        terminal.say("It also keeps its --env-args.", indent=2)


def _say_what_differs(terminal: Terminal, launch: LastLaunch, job: Job) -> None:
    if not job.options.trains:
        return
    is_practice = bool(launch.practice and job.practice)
    found = launch_differences(launch.options.config, job.options.config, not launch.record, is_practice)
    if launch.record:
        if (before := launch.command.game_arguments[1:]) != (now := job.command.game_arguments[1:]):
            found.append(Difference("--env-args", before or None, now or None))
        if (goal := launch.record.options.flags.get("goal")) != job.watch_config.flags.get("goal"):
            found.append(Difference("--goal", goal, job.watch_config.flags.get("goal")))
    if found:
        terminal.say("This resume differs from the run's last training:")
        show_differences(terminal, found, "now")

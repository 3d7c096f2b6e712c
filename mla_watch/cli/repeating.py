"""What `retry`, `evaluate` and `train --resume` take over from a run's last launch."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import typer

from mla_watch.launch.install.trainer import Trainer
from mla_watch.launch.job import Job
from mla_watch.launch.last_launch import LastLaunch, last_launch
from mla_watch.launch.practice import Practice
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.wording import command_line
from mla_watch.runs.differences.settings import config_differences
from mla_watch.sources.config.game_arguments import hidden_flag
from mla_watch.sources.config.run_options import CommandLine, split_game_arguments
from mla_watch.sources.config.trainer_config import TrainerConfig, read_config
from mla_watch.views.console.terminal import Terminal, is_interactive
from mla_watch.views.screens.retry import show_differences

from .launching import find_or_build_trainer, job_from, read_practice
from .options import Variant
from .train_flags import TrainFlags


def repeated_command(launch: LastLaunch, typed: CommandLine) -> CommandLine:
    """The launch's flags, with the typed ones in place of theirs."""
    kept = launch.command.without(*(key.replace("_", "-") for key in typed.given))
    return CommandLine(None, (*kept.flags, *typed.flags), typed.game_arguments or kept.game_arguments)


def repeated_game(launch: LastLaunch, typed: CommandLine, flags: TrainFlags) -> Practice | None:
    """The practice game of the last launch. Any of the game's flags leaves its faults out, and --env all of it."""
    if not launch.practice or "env" in typed.given:
        return read_practice(flags.practice, flags.practice_variant, flags.practice_fault)
    if not (flags.practice or flags.practice_variant or flags.practice_fault):
        return launch.practice
    return read_practice(True, flags.practice_variant or Variant(launch.practice.variant), flags.practice_fault)


def repeated_job(
    launch: LastLaunch, command: CommandLine, flags: TrainFlags, game: Practice | None, chosen: Path | None
) -> Job:
    """`chosen` is a file of the user's that is used in place of the run's config."""
    job = job_from(command, flags, game, launch.record.options if launch.record else None)
    # The config may be a copy of ours. The next try should still notice an edit of the user's own file.
    if chosen and (config := read_config(chosen)):
        source = {str(chosen): config.data}
    else:
        source = {str(path): data for path, data in list(launch.config_files.items())[:1]}
    return replace(job, config_files=source | job.config_files)


def trainer_of_run(terminal: Terminal, run: Path, typed: str | None) -> Trainer:
    """The one typed, else the one that the run was given, while it is there."""
    if not typed and (recorded := last_launch(run).trainer):
        try:
            trainer = find_or_build_trainer(terminal, recorded)
        except MlaWatchError:
            terminal.say(f"The run's own trainer, {recorded}, cannot be used here, so the usual one is.")
        else:
            terminal.say(f"It uses the run's own trainer, {recorded}.")
            return trainer
    return find_or_build_trainer(terminal, typed)


def edited_config(terminal: Terminal, launch: LastLaunch, typed_command: Sequence[str]) -> Path | None:
    """A config file that was edited since the launch, if the user wants it in place of the recorded config."""
    for path, data in reversed(launch.config_files.items()):
        try:
            config = read_config(path) if os.path.isfile(path) else None
        except MlaWatchError as error:
            terminal.say(f"{path} cannot be read now, so it is not used. {error}", indent=2)
            continue
        if not config or not config.data:
            continue
        now = launch.fitted(config)
        edited = {each.key for each in config_differences(launch.fitted(TrainerConfig(data)), now)}
        found = config_differences(launch.config, now)
        # An edit that only copies the run's value into the file is no news.
        if not edited & {each.key for each in found}:
            continue
        terminal.say(f"{path} was edited after that run began. It now differs from the run:", indent=2)
        show_differences(terminal, sorted(found, key=lambda each: each.key not in edited), "in the file")
        if is_interactive():
            if typer.confirm(f"  Use {path} as it is now? No keeps the run's settings.", default=True):
                return path
        else:
            terminal.say("The run's settings are kept. To use the file, run this:", indent=2)
            terminal.verbatim(command_with(typed_command, path), indent=4, style="cyan")
    return None


def command_with(typed_command: Sequence[str], added: Path | str) -> str:
    """Without what may be secret: the URL of --notify is left out, and the game's arguments get their stand-in."""
    ours, game = split_game_arguments(typed_command)
    kept, words = [], iter(ours)
    for word in words:
        if word.partition("=")[0] not in ("--notify", "--notify-every"):
            kept.append(word)
        elif "=" not in word:
            next(words, None)
    return command_line("mla-watch", *kept, added, *hidden_flag(game))

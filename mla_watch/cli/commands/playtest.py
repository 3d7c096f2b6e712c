from typing import Annotated

import typer

from mla_watch.cli import options
from mla_watch.cli.command_classes import WAS_STOPPED, own_flags, trainer_arguments
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.exit_codes import ExitCode


def playtest(
    context: typer.Context,
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[RUN] FLAG", help="A run whose game to play, and flags of mlagents-learn such as --env."
        ),
    ] = None,
    max_time: Annotated[str, typer.Option("--max-time", metavar="TIME", help="Play for at most this long.")] = "1m",
    speed: Annotated[
        bool, typer.Option("--speed", help="Also find the fastest time scale that plays the same.")
    ] = False,
    editor: Annotated[bool, typer.Option("--editor", help="Play in the Unity Editor, not the run's build.")] = False,
    practice: options.UsePractice = False,
    practice_variant: options.PracticeVariant = None,
    practice_fault: options.PracticeFaults = None,
    project: options.ProjectPath = None,
    scenes: options.Scenes = None,
    goal: options.EpisodeGoal = None,
    ignore: options.Ignore = None,
    settings: options.Settings = None,
    results_dir: options.ResultsDir = None,
    trainer: options.TrainerPath = None,
    as_json: options.Json = False,
) -> None:
    """Try the game for a minute: what each action does, and whether speed changes it.

    Run it, and press Play. It trains nothing, and needs no config. With a run, it uses that run's game, flags and
    lesson. Exits 0 with no warning, 1 with one, and 2 on bad usage or when the game could not be played.
    """
    import sys

    from mla_watch.cli.launching import find_or_build_trainer, read_practice
    from mla_watch.cli.repeating import trainer_of_run
    from mla_watch.cli.shared import complain
    from mla_watch.launch.evaluate.evaluate import replay_whole
    from mla_watch.launch.playtest.playing import Listener
    from mla_watch.launch.playtest.playtest import Request, run_playtest
    from mla_watch.launch.train.early_stopping import parse_duration
    from mla_watch.runs.lookup import RunFinder
    from mla_watch.runs.watch_config import read_watch_config
    from mla_watch.sources.config.run_options import CommandLine
    from mla_watch.sources.project.root import find_project
    from mla_watch.views.console.progress import filling
    from mla_watch.views.console.terminal import Terminal
    from mla_watch.views.formats.json_output import print_json
    from mla_watch.views.screens.playtest import playtest_as_data, show_playtest

    words = trainer_arguments(context, arguments)
    run = words.pop(0) if words and not words[0].startswith("-") else None
    typed = CommandLine.parse(words)
    if typed.config or (run and run.lower().endswith((".yaml", ".yml"))):
        raise MlaWatchError(f"`playtest` needs no config. Leave out {typed.config or run}, or name a run first.")
    typed.refuse_typos("playtest", own_flags(context))
    watch = replay_whole(RunFinder(results_dir).find_one(run)) if run else None
    chosen = read_watch_config(settings, None, goal and goal.value, False, ignore or (), project, scenes or ())
    chosen = chosen.over(watch.resolver.launches[-1].options) if watch and watch.resolver.launches else chosen
    game, seconds = read_practice(practice, practice_variant, practice_fault), parse_duration(max_time, "--max-time")
    root = find_project(watch.run.path if watch else None, named=chosen.project)
    terminal = Terminal(sys.stderr) if as_json else Terminal()
    found = trainer_of_run(terminal, watch.run.path, trainer) if watch else find_or_build_trainer(terminal, trainer)
    with filling() as progress:
        request = Request(typed, watch, game, editor, seconds, speed, chosen, root)
        result = run_playtest(request, found, Listener(terminal.say, progress))
    context.meta[WAS_STOPPED] = result.ending == "stopped"
    if as_json:
        print_json(**playtest_as_data(result))
    else:
        show_playtest(terminal, result)
    if result.failure:
        complain(result.failure)
    has_warning = any(each.severity != "note" for behavior in result.behaviors for each in behavior.problems)
    is_unplayed = bool(result.failure) or not result.behaviors
    raise typer.Exit(ExitCode.BAD_USAGE if is_unplayed else ExitCode.PROBLEM if has_warning else ExitCode.OK)

from typing import Annotated

import typer

from mla_watch.cli import options
from mla_watch.cli.command_classes import RETRY, flags_given, own_flags, trainer_arguments

REPEATED = (
    "trainer",
    "stop_on",
    "stop_at_reward",
    "stop_on_plateau",
    "max_time",
    "auto_resume",
    "no_lint",
    "no_inspect",
)


def train(
    context: typer.Context,
    arguments: options.TrainerArguments = None,
    edits: options.SetValues = None,
    note: Annotated[str, typer.Option("--note", metavar="TEXT", help="What is new in this run, for later.")] = "",
    trainer: options.TrainerPath = None,
    practice: options.UsePractice = False,
    practice_variant: options.PracticeVariant = None,
    practice_fault: options.PracticeFaults = None,
    goal: options.EpisodeGoal = None,
    strict: options.Strict = False,
    ignore: options.Ignore = None,
    settings: options.Settings = None,
    stop_on: options.StopOn = None,
    stop_at_reward: options.StopAtReward = None,
    stop_on_plateau: options.StopOnPlateau = False,
    max_time: options.MaxTime = None,
    auto_resume: options.AutoResume = 0,
    notify: Annotated[
        list[str] | None,
        typer.Option(
            "--notify",
            metavar="URL",
            envvar="MLA_WATCH_NOTIFY",
            help="Send warnings and the verdict to this Apprise URL. Repeatable.",
        ),
    ] = None,
    no_lint: options.NoLint = False,
    no_inspect: options.NoInspect = False,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show all of the trainer's output.")] = False,
) -> None:
    """Run mlagents-learn, warn live, and end with a verdict.

    Every other flag goes to the trainer as typed: --run-id, --env, --resume, --force and the rest.
    Ctrl+C saves the model and stops.
    """
    from dataclasses import replace

    from mla_watch.cli.launching import find_or_build_trainer, read_practice, review, review_recordings, supervise
    from mla_watch.display.console.terminal import Terminal
    from mla_watch.settings.edits import parse_edits
    from mla_watch.training.early_stopping import stop_conditions
    from mla_watch.training.job import make_job
    from mla_watch.training.run_options import CommandLine
    from mla_watch.watching.watch_config import read_watch_config

    terminal, command = Terminal(), CommandLine.parse(trainer_arguments(context, arguments))
    watch_config = read_watch_config(settings, command.config, goal and goal.value, strict, ignore or ())
    retry_of, judged_as = context.meta.pop(RETRY, ("", None))
    watch_config = watch_config.over(judged_as) if judged_as else watch_config
    game = read_practice(practice, practice_variant, practice_fault)
    job = make_job(command, watch_config, game, check=not no_lint, edits=parse_edits(edits or ()))
    job = replace(job, note=note, own_flags=flags_given(context, *REPEATED), retry_of=retry_of)
    conditions = stop_conditions(stop_on or (), stop_at_reward, stop_on_plateau, max_time, watch_config)
    review(terminal, job, own_flags(context))
    job = replace(job, stop_conditions=conditions, restarts=auto_resume, inspects=not no_inspect)
    found = find_or_build_trainer(terminal, trainer)
    if not no_lint:
        job = review_recordings(terminal, job, found)
    raise typer.Exit(supervise(terminal, job, found, verbose, notify or ()).exit_code)

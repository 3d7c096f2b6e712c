from enum import Enum
from typing import Annotated

import typer

from mla_watch.cli import options
from mla_watch.cli.command_classes import own_flags, trainer_arguments


class RankedBy(str, Enum):
    REWARD = "reward"
    SUCCESS = "success"


def sweep(
    context: typer.Context,
    arguments: options.TrainerArguments = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUES",
            help="a,b,c for a grid; log:LOW:HIGH or linear:LOW:HIGH to search. Repeatable.",
        ),
    ] = None,
    seeds: Annotated[int, typer.Option("--seeds", metavar="N", min=1, max=1000, help="Runs of each setting.")] = 1,
    trials: Annotated[
        int | None, typer.Option("--trials", metavar="N", min=1, max=10_000, help="Settings to try in a range.")
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option("--jobs", metavar="N", min=1, help="Runs at a time. Default: 1, or one for each worker."),
    ] = None,
    prune: Annotated[bool, typer.Option("--prune", help="Stop runs that are collapsed, broken or far behind.")] = False,
    metric: Annotated[RankedBy, typer.Option("--metric", help="What to search, prune and rank by.")] = RankedBy.REWARD,
    scheduler: Annotated[
        str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Use this Dask cluster.")
    ] = None,
    as_json: options.Json = False,
    trainer: options.TrainerPath = None,
    practice: options.UsePractice = False,
    practice_variant: options.PracticeVariant = None,
    practice_fault: options.PracticeFaults = None,
    goal: options.EpisodeGoal = None,
    strict: options.Strict = False,
    ignore: options.Ignore = None,
    settings: options.Settings = None,
    project: options.ProjectPath = None,
    scenes: options.Scenes = None,
    stop_on: options.StopOn = None,
    stop_at_reward: options.StopAtReward = None,
    stop_on_plateau: options.StopOnPlateau = False,
    max_time: options.MaxTime = None,
    auto_resume: options.AutoResume = 0,
    no_lint: options.NoLint = False,
    no_inspect: options.NoInspect = False,
) -> None:
    """Train many seeds and settings, and rank them.

    Other flags go to each run's trainer. Ctrl+C saves every run, and --resume goes on.
    """
    import importlib.util
    import sys
    from dataclasses import replace

    from mla_watch.cli.launching import find_or_build_trainer, read_practice, review
    from mla_watch.launch.job import make_job
    from mla_watch.launch.sweep.space import parse_axes
    from mla_watch.launch.sweep.spec import SweepSpec
    from mla_watch.launch.train.early_stopping import stop_conditions
    from mla_watch.model.errors import missing_extra
    from mla_watch.runs.watch_config import read_watch_config
    from mla_watch.sources.config.run_options import CommandLine
    from mla_watch.sources.config.trainer_config import read_config
    from mla_watch.views.console.terminal import Terminal

    if not all(map(importlib.util.find_spec, ("optuna", "distributed"))):
        raise missing_extra("`sweep`", "sweep")
    terminal = Terminal(sys.stderr if as_json else None)
    command = CommandLine.parse(trainer_arguments(context, arguments))
    watch_config = read_watch_config(
        settings, command.config, goal and goal.value, strict, ignore or (), project, scenes or ()
    )
    job = make_job(
        command, watch_config, read_practice(practice, practice_variant, practice_fault), not no_lint, scheduler is None
    )
    conditions = stop_conditions(stop_on or (), stop_at_reward, stop_on_plateau, max_time, watch_config)
    job = replace(job, stop_conditions=conditions, restarts=auto_resume, inspects=not no_inspect)
    axes = parse_axes(vary or ())
    review(terminal, job, own_flags(context))
    written = read_config(job.command.config) or job.options.written
    spec = SweepSpec(job, axes, seeds, trials, prune, not no_lint, trainer, written, metric is RankedBy.SUCCESS)
    warnings = spec.check()
    terminal.say(f"Sweep {spec.name} is {spec.size}.")
    for warning in warnings:
        terminal.say(f"Warning: {warning}")
    if scheduler is None:
        find_or_build_trainer(terminal, trainer)

    from mla_watch.cli.sweeping import carry_out

    raise typer.Exit(carry_out(terminal, spec, scheduler, jobs, as_json))

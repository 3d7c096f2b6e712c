from typing import Annotated

import typer

from . import options
from .passing_on import trainer_arguments


def train(
    context: typer.Context,
    arguments: options.TrainerArguments = None,
    trainer: options.TrainerPath = None,
    practice: options.UsePractice = False,
    practice_variant: options.PracticeVariant = None,
    practice_fault: options.PracticeFaults = None,
    strict: options.Strict = False,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show all of the trainer's output.")] = False,
) -> None:
    """Run mlagents-learn, warn live, and end with a verdict.

    Every other flag goes to the trainer as typed: --run-id, --env, --resume, --force and the rest.
    Ctrl+C saves the model and stops.
    """
    from mla_watch.display.terminal import Terminal
    from mla_watch.training.plan import CommandLine
    from mla_watch.training.prepare import prepare

    from .launching import find_or_build_trainer, read_practice, supervise
    from .shared import read_options

    terminal = Terminal()
    job = prepare(
        CommandLine.parse(trainer_arguments(context, arguments)),
        lambda: find_or_build_trainer(terminal, trainer),
        read_options(strict),
        read_practice(practice, practice_variant, practice_fault),
    )
    raise typer.Exit(supervise(terminal, job, verbose).exit_code)

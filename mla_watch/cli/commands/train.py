from typing import Annotated

import typer

from mla_watch.cli import options
from mla_watch.cli.command_classes import own_flags, trainer_arguments, typed_command
from mla_watch.cli.train_flags import TrainFlags, takes_train_flags


@takes_train_flags
def train(
    context: typer.Context,
    arguments: options.TrainerArguments = None,
    write_starter: Annotated[
        bool, typer.Option("--write-starter", help="If the config is not there, write one for your Unity project.")
    ] = False,
    *,
    flags: TrainFlags,
) -> None:
    """Run mlagents-learn, warn live, and end with a verdict.

    Every other flag goes to the trainer as typed: --run-id, --env, --resume, --force and the rest.
    With --resume and no config, it takes the run's own config and flags. Ctrl+C saves the model and stops.
    """
    from mla_watch.cli.launching import start_training
    from mla_watch.cli.missing_config import offer_starter
    from mla_watch.cli.resuming import planned_training
    from mla_watch.sources.config.run_options import CommandLine
    from mla_watch.views.console.terminal import Terminal

    terminal, command = Terminal(), CommandLine.parse(trainer_arguments(context, arguments))
    offer_starter(terminal, command, flags, typed_command(context), write_starter)
    with planned_training(terminal, command, flags, typed_command(context)) as (job, held):
        result = start_training(terminal, job, held.trainer, held.verbose, held.notify or (), own_flags(context))
    raise typer.Exit(result.exit_code)

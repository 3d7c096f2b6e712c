import typer

from mla_watch.cli import options
from mla_watch.cli.command_classes import own_flags, trainer_arguments
from mla_watch.cli.train_flags import TrainFlags, takes_train_flags


@takes_train_flags
def train(context: typer.Context, arguments: options.TrainerArguments = None, *, flags: TrainFlags) -> None:
    """Run mlagents-learn, warn live, and end with a verdict.

    Every other flag goes to the trainer as typed: --run-id, --env, --resume, --force and the rest.
    Ctrl+C saves the model and stops.
    """
    from mla_watch.cli.launching import job_from, read_practice, start_training
    from mla_watch.display.console.terminal import Terminal
    from mla_watch.training.run_options import CommandLine

    command = CommandLine.parse(trainer_arguments(context, arguments))
    job = job_from(command, flags, read_practice(flags.practice, flags.practice_variant, flags.practice_fault))
    result = start_training(Terminal(), job, flags.trainer, flags.verbose, flags.notify or (), own_flags(context))
    raise typer.Exit(result.exit_code)

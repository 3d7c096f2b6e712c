from typing import Annotated

import typer

from mla_watch.cli import options
from mla_watch.cli.command_classes import own_flags, trainer_arguments, typed_command
from mla_watch.cli.completion import run_ids
from mla_watch.cli.train_flags import TrainFlags, takes_train_flags


@takes_train_flags
def retry(
    context: typer.Context,
    run: Annotated[str, typer.Argument(metavar="RUN", autocompletion=run_ids, help="The run to try again.")],
    arguments: Annotated[list[str] | None, typer.Argument(metavar="FLAG", help="Any flags of mlagents-learn.")] = None,
    run_id: Annotated[
        str | None, typer.Option("--run-id", metavar="NEW", help="Default: RUN with -retry added.")
    ] = None,
    results_dir: options.ResultsDir = None,
    *,
    flags: TrainFlags,
) -> None:
    """Train a run again, with the change that its verdict names.

    It uses the config and flags of the run's last training, and ends by saying whether the change helped.
    Flags that you type win over the run's own.
    """
    from mla_watch.cli.retrying import try_again

    typed = trainer_arguments(context, arguments)
    raise typer.Exit(try_again(run, typed, flags, run_id, results_dir, own_flags(context), typed_command(context)))

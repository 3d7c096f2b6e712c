from typing import Annotated

import typer

from mla_watch.cli import options
from mla_watch.cli.command_classes import trainer_arguments
from mla_watch.cli.completion import run_ids


def retry(
    context: typer.Context,
    run: Annotated[str, typer.Argument(metavar="RUN", autocompletion=run_ids, help="The run to try again.")],
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="FLAG", help="Any flags of `train`, which win over the run's own.")
    ] = None,
    run_id: Annotated[
        str | None, typer.Option("--run-id", metavar="NEW", help="Default: RUN with -retry added.")
    ] = None,
    results_dir: options.ResultsDir = None,
    edits: options.SetValues = None,
) -> None:
    """Train a run again, with the change that its verdict names.

    It uses the config and flags of the run's last launch, and ends by saying whether the change helped.
    """
    from mla_watch.cli.retrying import try_again

    raise typer.Exit(try_again(context, run, trainer_arguments(context, arguments), run_id, results_dir, edits or ()))

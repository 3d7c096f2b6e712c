from pathlib import Path
from typing import Annotated

import typer

from mla_watch.cli import options
from mla_watch.cli.completion import run_ids
from mla_watch.model.exit_codes import ExitCode


def model(
    run: Annotated[str, typer.Argument(metavar="RUN", autocompletion=run_ids, help="A run-id or a path.")],
    to: Annotated[
        Path | None, typer.Option("--to", metavar="FOLDER", help="Copy the model there, named after the run.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Let --to replace a different file, or copy a model that does not fit.")
    ] = False,
    results_dir: options.ResultsDir = None,
    as_json: options.Json = False,
) -> None:
    """Say which model of a run to use in Unity, and copy it there.

    Exits 0 if every behavior has a model, 1 if one has none, and 2 on bad usage or a refused copy.
    """
    from mla_watch.cli.fitting import misfits
    from mla_watch.launch.train.checkpoints.model_copy import copy_models, read_models
    from mla_watch.model.errors import MlaWatchError
    from mla_watch.runs.diagnose import replay
    from mla_watch.runs.lookup import RunFinder
    from mla_watch.runs.models.choice import advise_on_model
    from mla_watch.runs.watch_config import read_watch_config
    from mla_watch.views.console.progress import working
    from mla_watch.views.console.terminal import Terminal
    from mla_watch.views.formats.json_output import print_json
    from mla_watch.views.screens.models import choices_as_data, show_choices, show_copies

    if force and not to:
        raise MlaWatchError("--force goes with --to. Add a folder, such as --to Assets/Models.")
    source = RunFinder(results_dir).find_one(run)
    with working("Reading the run"):
        watch = replay(source, watch_config := read_watch_config())
    if not (choices := [advise_on_model(watch, behavior) for behavior in watch.behaviors]):
        raise MlaWatchError(f"Run {source.run_id!r} has no log to choose a model by. Wait until it has trained.")
    terminal = Terminal()
    if not as_json:
        show_choices(terminal, choices)
    copies, unfit = {}, {}
    if to:
        models = read_models(watch, choices)
        unfit = misfits(watch, models, to, watch_config.project)
        if unfit and not force:
            reasons = [f"{name}: {reason}" for name, reason in unfit.items()]
            raise MlaWatchError("\n".join(["Nothing was copied.", *reasons, "To copy it all the same, add --force."]))
        copies = copy_models(source.run_id, models, to, force)
    if as_json:
        print_json(run_id=source.run_id, path=source.path, behaviors=choices_as_data(choices, copies, unfit))
    else:
        show_copies(terminal, choices, copies, unfit)
    raise typer.Exit(ExitCode.OK if all(choice.model for choice in choices) else ExitCode.PROBLEM)

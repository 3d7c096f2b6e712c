from pathlib import Path
from typing import Annotated

import typer

from mla_watch.cli import launching, options
from mla_watch.cli.command_classes import WAS_STOPPED
from mla_watch.cli.loading import run_command
from mla_watch.launch.demo.tour import prepare_tour
from mla_watch.launch.review import find_or_build_trainer
from mla_watch.views.console.terminal import Terminal
from mla_watch.views.screens.demo import show_closing, show_heading, show_how_to_compare, show_opening

RESULTS_DIR = Path("summaries")


def demo(
    context: typer.Context,
    results_dir: Annotated[
        Path, typer.Option("--results-dir", metavar="FOLDER", help="Where the runs go.")
    ] = RESULTS_DIR,
    trainer: options.TrainerPath = None,
) -> None:
    """See it all on the practice game, with no Unity.

    It builds the trainer if there is none, and writes a small Unity project with a mistake. Then it runs lint,
    playtest, train, retry and model there, and writes a report that compares the runs.
    """
    terminal = Terminal()
    find_or_build_trainer(trainer, launching.dialogue_on(terminal), asks_first=False)
    tour = prepare_tour(results_dir, trainer)
    show_opening(terminal, tour)
    for number, step in enumerate(tour.steps, 1):
        show_heading(terminal, tour, number)
        exit_code = run_command(context, step.command, [*step.arguments, *step.unshown])
        stop = step.exit_code_to_stop_with(exit_code, was_stopped=bool(context.meta.get(WAS_STOPPED)))
        if stop is not None:
            raise typer.Exit(stop)
    show_how_to_compare(terminal, tour)
    run_command(context, "report", [*tour.both_runs, f"--output={tour.report}"])
    show_closing(terminal, tour)

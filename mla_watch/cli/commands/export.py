import sys
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from mla_watch.cli import options
from mla_watch.cli.shared import find_runs, writing_to
from mla_watch.model.errors import MlaWatchError
from mla_watch.runs.comparison.labels import labels_of
from mla_watch.runs.exporting import extracts_of
from mla_watch.views.console.progress import each_run
from mla_watch.views.console.terminal import Terminal
from mla_watch.views.formats.export import write_export

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")


class Format(str, Enum):
    CSV = "csv"
    JSON_LINES = "jsonl"


def export(
    runs: options.Runs,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: stdout.")] = None,
    form: Annotated[Format | None, typer.Option("--format", help="Default: by the file's name, else csv.")] = None,
    tag: Annotated[
        list[str] | None, typer.Option("--tag", metavar="TAG", help="Only this tag or glob. Repeatable.")
    ] = None,
    episodes: Annotated[bool, typer.Option("--episodes", help="What is known of single episodes.")] = False,
    results_dir: options.ResultsDir = None,
) -> None:
    """Write the logged numbers as tidy CSV or JSON Lines."""
    if episodes and tag:
        raise MlaWatchError("--episodes is always of the reward. Leave out --tag.")
    if form is None and output and output.suffix in JSON_SUFFIXES:
        form = Format.JSON_LINES
    found = find_runs(runs, results_dir)
    labelled = list(zip(labels_of(found.runs), found.runs, strict=True))
    # Rows on the screen are their own sign of progress.
    is_on_screen = not output and sys.stdout.isatty()
    extracts = extracts_of(labelled if is_on_screen else each_run(labelled), tag or (), episodes)
    with writing_to(output, (".csv", *JSON_SUFFIXES, ".txt")) as stream:
        write_export(
            stream, extracts, Terminal(sys.stderr), of_episodes=episodes, as_json_lines=form is Format.JSON_LINES
        )
    raise typer.Exit(found.exit_code)

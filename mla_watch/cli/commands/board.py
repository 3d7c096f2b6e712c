import sys
import time
import webbrowser
from typing import Annotated

import typer

from mla_watch.cli import options
from mla_watch.launch.process.signals import StopRequests, catching_signals
from mla_watch.runs.comparison.labels import labels_of
from mla_watch.runs.lookup import RunFinder
from mla_watch.views.console.terminal import Terminal
from mla_watch.views.tensorboard import serving


def board(
    runs: options.OptionalRuns = None,
    results_dir: options.ResultsDir = None,
    port: Annotated[
        int | None, typer.Option("--port", min=0, max=65535, help="Default: 6006, or the next free one.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Open TensorBoard on these runs, for this computer only."""
    found = RunFinder(results_dir).find_all(runs or ["*"])
    labelled = dict(zip(labels_of(found), found, strict=True))
    requests = StopRequests()
    with catching_signals(requests), serving(labelled, port) as address:
        Terminal().say(f"TensorBoard is at {address} until you press Ctrl+C.")
        if not no_browser and sys.stdout.isatty():
            webbrowser.open(address)
        while requests.reason is None:
            time.sleep(0.2)

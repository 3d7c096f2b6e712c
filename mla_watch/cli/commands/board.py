from typing import Annotated

import typer

from mla_watch.cli import options


def board(
    runs: options.OptionalRuns = None,
    results_dir: options.ResultsDir = None,
    port: Annotated[
        int | None, typer.Option("--port", min=0, max=65535, help="Default: 6006, or the next free one.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Open TensorBoard on these runs, for this computer only."""
    import sys
    import time
    import webbrowser

    from mla_watch.launch.process.signals import StopRequests, catching_signals
    from mla_watch.runs.comparison.labels import labels_of
    from mla_watch.runs.lookup import RunFinder
    from mla_watch.views.console.terminal import Terminal
    from mla_watch.views.tensorboard import serving

    found, requests = RunFinder(results_dir).find_all(runs or ["*"]), StopRequests()
    with catching_signals(requests), serving(dict(zip(labels_of(found), found, strict=True)), port) as address:
        Terminal().say(f"TensorBoard is at {address} until you press Ctrl+C.")
        if not no_browser and sys.stdout.isatty():
            webbrowser.open(address)
        while requests.reason is None:
            time.sleep(0.2)

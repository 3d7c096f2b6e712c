"""Shows that a slow command is working. It draws on stderr, only on a terminal, and leaves nothing there."""

import contextlib
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

from rich.console import Console

QUIET_SECONDS = 1.0

T = TypeVar("T")


@contextlib.contextmanager
def working(doing: str, total: int = 1) -> Iterator[Callable[[], None]]:
    """Shows a progress display while the block runs.

    Gives a function to call after each of `total` parts. Nothing shows if the work is done within a second.
    """
    if not _has_terminal():
        yield lambda: None
        return
    # Slow to load, and not needed in a pipe.
    from rich import progress

    columns: list[progress.ProgressColumn] = [progress.TextColumn(doing, markup=False)]
    if total > 1:
        columns += [progress.BarColumn(), progress.MofNCompleteColumn()]
    columns.append(progress.TimeElapsedColumn())
    bar = progress.Progress(
        *columns, console=Console(stderr=True), transient=True, refresh_per_second=4, redirect_stdout=False
    )
    task = bar.add_task(doing, total=total)
    timer = threading.Timer(QUIET_SECONDS, bar.start)
    timer.start()
    try:
        yield lambda: bar.advance(task)
    finally:
        timer.cancel()
        timer.join()
        if bar.live.is_started:
            bar.stop()


@contextlib.contextmanager
def filling() -> Iterator[Callable[[str, float], None]]:
    """Shows a bar that the caller fills while the block runs.

    Gives a function that takes what is being done, and the share of it that is. The bar starts at its first call.
    """
    if not _has_terminal():
        yield lambda doing, done: None
        return
    # Slow to load, and not needed in a pipe.
    from rich import progress

    label = progress.TextColumn("{task.description:20}", markup=False)
    columns = (label, progress.BarColumn(), progress.TaskProgressColumn())
    bar = progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task("", total=1)

    def show(doing: str, done: float) -> None:
        bar.update(task, description=doing, completed=done)
        bar.start()

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()


def each_run(runs: Collection[T]) -> Iterator[T]:
    """The same runs, with a bar that counts them."""
    with working("Reading runs", len(runs)) as advance:
        for run in runs:
            yield run
            advance()


def _has_terminal() -> bool:
    return bool(sys.stderr and sys.stderr.isatty())

"""Shows that a slow command is working."""

import contextlib
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

QUIET_SECONDS = 1.0

T = TypeVar("T")


@contextlib.contextmanager
def working(doing: str, total: int = 1) -> Iterator[Callable[[], None]]:
    """Gives a function to call after each part. It draws on stderr, only on a terminal, and leaves nothing there."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    count = [BarColumn(), MofNCompleteColumn()] if total > 1 else []
    bar = Progress(
        *(TextColumn(doing, markup=False), *count, TimeElapsedColumn()),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
    )
    task, timer = bar.add_task(doing, total=total), threading.Timer(QUIET_SECONDS, bar.start)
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
    """Gives a function that takes what is being done, and the share of it that is. The bar starts at its first call."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = (TextColumn("{task.description:20}", markup=False), BarColumn(), TaskProgressColumn())
    is_shown = bool(sys.stderr and sys.stderr.isatty())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False, disable=not is_shown)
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
    with working("Reading runs", len(runs)) as advance:
        for run in runs:
            yield run
            advance()

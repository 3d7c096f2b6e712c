"""Spreads the reading of many runs over the computer's cores."""

import contextlib
import os
import signal
import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

from mla_watch.model.errors import MlaWatchError
from mla_watch.runs.layout import RunSource
from mla_watch.sources.logs.tail import event_files
from mla_watch.views.console.progress import each_run

# A worker takes most of a second to start on Windows, so each must have about that much to do.
BYTES_EACH = 5_000_000
RUNS_EACH = 20
MAX_WORKERS = 8

T = TypeVar("T")


def map_runs(work: Callable[[RunSource], T], runs: Sequence[RunSource]) -> list[T]:
    """Does the work for each run, and keeps their order. `work` and its results must be fit to pickle."""
    sizes = {run: _log_bytes(run) for run in runs}
    worthwhile = max(sum(sizes.values()) // BYTES_EACH, len(runs) // RUNS_EACH)
    workers = min(worthwhile, len(runs), os.cpu_count() or 1, MAX_WORKERS)
    if workers < 2:
        return [work(run) for run in each_run(runs)]
    # Slow to import, and most calls have a few small runs.
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers, initializer=_end_with_parent)
    try:
        # The largest first, so that all end together.
        futures = {run: pool.submit(work, run) for run in sorted(sizes, key=lambda run: -sizes[run])}
        results = {run: future.result() for run, future in each_run(futures.items())}
    except BrokenProcessPool:
        raise MlaWatchError(
            "A process that read runs was ended, perhaps for lack of memory. Name fewer runs."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)
    return [results[run] for run in runs]


def _log_bytes(run: RunSource) -> int:
    total = 0
    for behavior in run.behaviors:
        for path in event_files(behavior.source) or [behavior.source]:
            with contextlib.suppress(OSError):
                total += path.stat().st_size
    return total


def _end_with_parent() -> None:
    """Sets a worker process up to end when its parent does, and on Ctrl+C with no traceback.

    Left alone, one would outlive a parent that was killed.
    """
    import multiprocessing  # As in `map_runs`.

    def wait() -> None:
        parent = multiprocessing.parent_process()
        if parent:
            parent.join()
            os._exit(1)

    # A job in the background ignores it.
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=wait, daemon=True).start()

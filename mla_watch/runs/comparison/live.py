"""Keeps a comparison up to date while its runs train."""

import math
import time
from collections.abc import Callable, Iterator, Mapping

from mla_watch.runs.follow import RunWatch
from mla_watch.runs.layout import behaviors_in
from mla_watch.runs.liveness import has_ended, seems_live

from .track import Track, tracks_of_runs

POLL_SECONDS = 1


def live_tracks(
    watches: Mapping[str, RunWatch], metric: str | None, should_stop: Callable[[], bool], least_seconds: float
) -> Iterator[list[Track]]:
    """Yields fresh tracks whenever a run has moved on, at least `least_seconds` apart, until all have ended."""
    # A run that was quiet from the start is not waited for.
    awaited = [watch for watch in watches.values() if seems_live(watch)]
    given_steps = None
    given_at = -math.inf
    while True:
        is_last = should_stop() or all(map(has_ended, awaited))
        for watch in watches.values():
            watch.track(watch.run.behaviors or behaviors_in(watch.run.path))
            watch.poll()
        steps = [behavior.step for watch in watches.values() for behavior in watch.behaviors]
        is_due = any(steps) and time.monotonic() - given_at >= least_seconds
        if steps != given_steps and (is_due or is_last):
            given_steps = steps
            given_at = time.monotonic()
            yield tracks_of_runs(watches.items(), metric)
        if is_last:
            return
        time.sleep(POLL_SECONDS)

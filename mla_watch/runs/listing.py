"""The list that `runs` shows."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from mla_watch.model.config.watch_config import WatchConfig

from .differences.lineage import Lineage, lineage_of
from .layout import RunSource
from .overview import Overview
from .overview_cache import cached_overview, fresh_overview

# Does the work for each run, perhaps in other processes, and gives the results in the order of the runs.
MapRuns = Callable[[Callable[[RunSource], Overview], Sequence[RunSource]], Sequence[Overview]]


@dataclass(frozen=True)
class Listing:
    """The overviews of runs, newest first, and the lineage of each run that has a parent, by the run's path."""

    overviews: Sequence[Overview]
    lineages: Mapping[Path, Lineage]


def list_runs(runs: Iterable[RunSource], watch_config: WatchConfig, map_runs: MapRuns) -> Listing:
    """Gathers the overview and the lineage of each run.

    Only runs that the cache does not have are read, by `map_runs`.
    """
    cached = {run: cached_overview(run, watch_config) for run in runs}
    unread = [run for run, overview in cached.items() if not overview]
    fresh = dict(zip(unread, map_runs(partial(fresh_overview, watch_config=watch_config), unread), strict=True))
    overviews = [overview or fresh[run] for run, overview in cached.items()]
    overviews.sort(key=lambda overview: -overview.last_written)

    # Not cached, as they also depend on the parent's files.
    lineages = {}
    for overview in overviews:
        behaviors = [behavior.name for behavior in overview.behaviors]
        if overview.has_launches and (lineage := lineage_of(overview.path, behaviors)):
            lineages[overview.path] = lineage
    return Listing(overviews, lineages)

"""The public Python API. `mla_watch/__init__.py` names it."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mla_watch.model.errors import MlaWatchError
from mla_watch.model.finding import Alert
from mla_watch.model.logs.metrics import metric_named
from mla_watch.model.wording import did_you_mean
from mla_watch.model.words import in_full
from mla_watch.runs.comparison.compare import compare_tracks
from mla_watch.runs.comparison.result import Comparison, Criteria
from mla_watch.runs.comparison.selection import select
from mla_watch.runs.comparison.track import tracks_of_runs
from mla_watch.runs.diagnose import Diagnosis, diagnose_run, framework_name, replay
from mla_watch.runs.layout import RunSource
from mla_watch.runs.lookup import RunFinder
from mla_watch.runs.reading import read_histories
from mla_watch.runs.watch_config import read_watch_config
from mla_watch.sources.config.trainer_config import read_config
from mla_watch.sources.logs.episodes import Episodes, episodes_of
from mla_watch.sources.logs.history import History

__all__ = ["Alert", "Comparison", "Diagnosis", "Episodes", "Run", "Series", "compare", "diagnose", "load_run"]

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Series:
    """The points of one tag, as they were logged."""

    tag: str
    steps: NDArray[np.int64]
    wall_times: NDArray[np.float64]
    values: NDArray[np.float64]


class Run:
    """A run as it stood when `load_run` read it. `behavior` may be left out where it has only one."""

    def __init__(self, source: RunSource) -> None:
        self._source = source
        self._logs = {behavior.name: (behavior.folder, history) for behavior, history, _ in read_histories(source)}
        self.run_id: str = source.run_id
        self.path: Path = source.path
        self.framework: str = framework_name(source, [history for _, history in self._logs.values()])
        self.behaviors: list[str] = list(self._logs)

    def __repr__(self) -> str:
        return f"<Run {self.run_id!r} with behaviors {self.behaviors}>"

    def tags(self, behavior: str | None = None) -> list[str]:
        """Every tag that the log has."""
        _, history = self._log(behavior)
        return list(history.series)

    def series(self, tag: str, behavior: str | None = None) -> Series:
        """One curve. `tag` may also be a plain name, such as `reward`, which works for every framework."""
        _, history = self._log(behavior)
        metric = metric_named(tag)
        sign = 1
        if tag not in history.series and metric and history.tags(metric):
            tag = history.tags(metric)[0]
            sign = -1 if metric in history.framework.negated else 1
        found = history.series.get(tag)
        if found is None:
            raise MlaWatchError(f"Run {self.run_id!r} has no tag {tag!r}.{did_you_mean(tag, history.series)}")
        return Series(tag, np.array(found.steps), np.array(found.wall_times), sign * np.array(found.values))

    def episodes(self, behavior: str | None = None) -> list[Episodes]:
        """Every episode's reward where the log has them, and otherwise their spread for each summary."""
        folder, history = self._log(behavior)
        return episodes_of(history, folder)

    def _log(self, behavior: str | None) -> tuple[Path, History]:
        """The folder and the history of one behavior's log. Raises if `behavior` picks out none."""
        name = self.behaviors[0] if behavior is None and len(self.behaviors) == 1 else behavior
        if name not in self._logs:
            raise MlaWatchError(f"Run {self.run_id!r} has the behaviors {self.behaviors}. Name one as `behavior`.")
        return self._logs[name]


def load_run(run: PathLike, *, results_dir: PathLike | None = None) -> Run:
    """Reads a run's curves. `run` is a run-id or a path."""
    return Run(_one(run, results_dir))


def diagnose(
    run: Run | PathLike,
    *,
    results_dir: PathLike | None = None,
    goal: str | None = None,
    strict: bool = False,
    ignore: Iterable[str] = (),
    settings: PathLike | None = None,
    config: PathLike | None = None,
) -> Diagnosis:
    """Diagnoses the run as it stands now, and returns what `mla-watch check` says of it."""
    watch_config = read_watch_config(_path(settings), _path(config), goal, strict, _listed(ignore))
    trainer_config = read_config(_path(config or None))
    source = run._source if isinstance(run, Run) else _one(run, results_dir)
    return in_full(diagnose_run(source, watch_config, trainer_config))


def compare(
    *runs: Run | PathLike,
    groups: Mapping[str, PathLike | Iterable[Run | PathLike]] | None = None,
    metric: str | None = None,
    target: float | None = None,
    lower_is_better: bool = False,
    results_dir: PathLike | None = None,
) -> Comparison:
    """Compares runs as `mla-watch compare` does. Each run, and each member of a group, may also be a glob."""
    members = {name: _listed(group) for name, group in (groups or {}).items()}
    selection = select(RunFinder(_path(results_dir)), _listed(runs), members)
    watch_config = read_watch_config()
    tracks = tracks_of_runs(((label, replay(run, watch_config)) for label, run in selection.runs.items()), metric)
    return compare_tracks(tracks, Criteria(metric, target, lower_is_better, selection.groups))


def _one(name: PathLike, results_dir: PathLike | None) -> RunSource:
    """Finds the one run that a run-id or a path stands for."""
    return RunFinder(_path(results_dir)).find_one(os.fspath(name))


def _listed(names: PathLike | Iterable[Run | PathLike]) -> list[str]:
    """One name, or several names, paths and runs, as the list of strings that the command line would take."""
    if isinstance(names, str | os.PathLike):
        return [os.fspath(names)]
    listed = []
    for name in names:
        if isinstance(name, Run):
            listed += [os.fspath(behavior.source) for behavior in name._source.behaviors]
        else:
            listed.append(os.fspath(name))
    return listed


def _path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)

"""Follows any number of runs that were started elsewhere, new ones too."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.model.errors import MlaWatchError
from mla_watch.runs.records.launch import read_launches
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.verdict.events import BehaviorEvent, Fired
from mla_watch.verdict.snapshot import RunSnapshot

from .config_resolver import ConfigResolver
from .diagnose import Diagnosis, diagnosis_of
from .follow import RunWatch
from .layout import RunSource
from .liveness import has_ended, last_written, seems_live, state_of
from .lookup import NoSuchRun, RunFinder, unique

POLL_SECONDS = 0.5
SEARCH_SECONDS = 1.5


@dataclass
class Followed:
    """One run, and what was seen of its life."""

    watch: RunWatch
    # Seen to train while we watched, so its silence is news.
    was_live: bool = False
    is_live: bool = False
    written: float = 0
    state: str = ""


@dataclass
class Round:
    """What one look at all runs found."""

    events: list[BehaviorEvent] = field(default_factory=list)
    # Of the runs that have just ended.
    diagnoses: list[Diagnosis] = field(default_factory=list)
    snapshots: list[RunSnapshot] = field(default_factory=list)


class ManyRuns:
    """The runs with these names, or with no names, all that train while they are watched."""

    def __init__(
        self, names: Sequence[str], results_dir: Path | None, watch_config: WatchConfig, config: TrainerConfig | None
    ) -> None:
        self._names = names
        self._results_dir = results_dir
        self._watch_config = watch_config
        self._config = config
        self._followed: dict[tuple[str, str], Followed] = {}
        self._next_search = 0.0
        self._is_first_round = True

    def not_there_yet(self) -> list[NoSuchRun]:
        """An error for each name that no run has so far. Such a run is waited for."""
        finder = RunFinder(self._results_dir)
        errors = []
        for name in self._names:
            try:
                finder.find(name)
            except NoSuchRun as error:
                errors.append(error)
        return errors

    def rounds(self, first: Round, should_stop: Callable[[], bool]) -> Iterator[Round]:
        """Yields `first`, and then a new round after each short pause, until told to stop.

        The first round is slow, so the caller polls for it apart.
        """
        latest = first
        while not should_stop():
            yield latest
            time.sleep(POLL_SECONDS)
            latest = self.poll()

    def poll(self) -> Round:
        """Reads what is new. Runs that are not live are looked at only now and then."""
        is_searching = time.monotonic() >= self._next_search
        if is_searching:
            self._search()
        news = Round()
        for followed in self._followed.values():
            if followed.is_live or is_searching:
                self._poll_one(followed, news)
        shown = [followed for followed in self._followed.values() if self._is_shown(followed)]
        shown.sort(key=lambda followed: not followed.is_live)
        news.snapshots = [followed.watch.snapshot(followed.state) for followed in shown]
        self._is_first_round = False
        return news

    def _is_shown(self, followed: Followed) -> bool:
        return bool(self._names) or followed.was_live

    def _poll_one(self, followed: Followed, news: Round) -> None:
        """Reads what is new in one run, updates whether it is live, and adds its events and any diagnosis to `news`."""
        watch = followed.watch
        events = watch.poll()
        written = last_written(watch)
        grew = written != followed.written and not self._is_first_round
        was_live = followed.is_live
        followed.written = written
        followed.is_live = not has_ended(watch) and (was_live or grew or seems_live(watch))
        followed.state = "training" if followed.is_live else state_of(watch)
        followed.was_live |= followed.is_live or grew
        if self._is_first_round:
            events = _still_holding(events, watch)
        if self._is_shown(followed):
            news.events += events
        if followed.is_live:
            news.events += watch.tick()
        elif was_live or grew:
            news.diagnoses.append(diagnosis_of(watch))

    def _search(self) -> None:
        """Takes up new runs, behaviors and launches, and lets go of those that are gone."""
        began = time.monotonic()
        runs = {run.key: run for run in self._find()}
        self._followed = {key: self._followed.get(key) or self._follow(run) for key, run in runs.items()}
        for key, run in runs.items():
            watch = self._followed[key].watch
            watch.track(run.behaviors)
            if read_launches(run.path) != watch.resolver.launches:
                watch.use_resolver(ConfigResolver(run.path, self._watch_config, self._config))
        # Searching a huge folder must not take over the machine.
        self._next_search = time.monotonic() + max(SEARCH_SECONDS, 20 * (time.monotonic() - began))

    def _find(self) -> list[RunSource]:
        finder = RunFinder(self._results_dir)
        found = [] if self._names else finder.everything
        for name in self._names:
            with contextlib.suppress(MlaWatchError):
                found += finder.find(name)
        return unique(found)

    def _follow(self, run: RunSource) -> Followed:
        return Followed(RunWatch(run, ConfigResolver(run.path, self._watch_config, self._config)))


def _still_holding(events: Sequence[BehaviorEvent], watch: RunWatch) -> list[BehaviorEvent]:
    """The events that fired alerts which are still open. Of a run's past, only those are worth saying."""
    holding = {
        (behavior.source.name, alert.rule, alert.subject, alert.fired_step)
        for behavior in watch.behaviors
        for alert in behavior.monitor.open_alerts
    }
    return [
        event
        for event in events
        if isinstance(event, Fired)
        and (event.behavior, event.alert.rule, event.alert.subject, event.alert.fired_step) in holding
    ]

"""Follows any number of runs that were started elsewhere, new ones too."""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.model.errors import MlaWatchError
from mla_watch.runs.records.launch import read_launches
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.verdict.events import BehaviorEvent, Fired

from .config_resolver import ConfigResolver
from .follow import RunWatch
from .layout import RunSource
from .liveness import has_ended, last_written, seems_live, state_of
from .lookup import RunFinder, unique

SEARCH_SECONDS = 1.5


@dataclass
class Followed:
    watch: RunWatch
    # Seen to train while we watched, so its silence is news.
    was_live: bool = False
    is_live: bool = False
    written: float = 0
    state: str = ""


@dataclass
class Round:
    events: list[BehaviorEvent] = field(default_factory=list)
    ended: list[RunWatch] = field(default_factory=list)


class ManyRuns:
    def __init__(
        self, names: Sequence[str], results_dir: Path | None, watch_config: WatchConfig, config: TrainerConfig | None
    ) -> None:
        self._names, self._results_dir, self._watch_config, self._config = names, results_dir, watch_config, config
        self._followed: dict[tuple[str, str], Followed] = {}
        self._next_search = 0.0
        self._is_first_round = True

    @property
    def shown(self) -> list[Followed]:
        """Runs that were asked for, or else those that have trained while we watched. Live ones first."""
        chosen = [followed for followed in self._followed.values() if self._names or followed.was_live]
        return sorted(chosen, key=lambda followed: not followed.is_live)

    def poll(self) -> Round:
        searching = time.monotonic() >= self._next_search
        if searching:
            self._search()
        result = Round()
        for followed in self._followed.values():
            if followed.is_live or searching:
                self._poll_one(followed, result)
        self._is_first_round = False
        return result

    def _poll_one(self, followed: Followed, result: Round) -> None:
        watch = followed.watch
        events = watch.poll()
        written, followed.written = followed.written, last_written(watch)
        grew = followed.written != written and not self._is_first_round
        was_live = followed.is_live
        followed.is_live = not has_ended(watch) and (was_live or grew or seems_live(watch))
        followed.state = "" if followed.is_live else state_of(watch)
        followed.was_live |= followed.is_live or grew
        if self._is_first_round:
            # Of the past, only what still holds is worth saying.
            holding = {
                (each.source.name, alert.rule, alert.subject, alert.fired_step)
                for each in watch.behaviors
                for alert in each.monitor.open_alerts
            }
            fired = (n for n in events if isinstance(n, Fired))
            events = [n for n in fired if (n.behavior, n.alert.rule, n.alert.subject, n.alert.fired_step) in holding]
        if self._names or followed.was_live:
            result.events += events
        if followed.is_live:
            result.events += watch.tick()
        elif was_live or grew:
            result.ended.append(watch)

    def _search(self) -> None:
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

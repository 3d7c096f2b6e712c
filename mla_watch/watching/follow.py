"""Follows one run: each poll reads what is new, and says what happened."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mla_watch.diagnosis.monitor import Fired, Happening, Monitor, Resolved, ResolvedConfig
from mla_watch.diagnosis.snapshot import BehaviorSnapshot, snapshot_of
from mla_watch.logs.layout import BehaviorSource, RunSource, behaviors_in
from mla_watch.logs.tail import FolderTail

from .config_resolver import ConfigResolver

# A gap this long between our own ticks means that the computer slept, which is no silence of the trainer.
ASLEEP_SECONDS = 60


@dataclass(frozen=True)
class Notice:
    run_id: str
    behavior: str
    happening: Happening

    @property
    def is_about_config(self) -> bool:
        return isinstance(self.happening, Fired | Resolved) and self.happening.alert.rule.startswith("config-")


class BehaviorWatch:
    monitor: Monitor
    grew_at: float
    _tail: FolderTail
    _status: BehaviorSnapshot | None

    def __init__(self, source: BehaviorSource, resolver: ConfigResolver) -> None:
        self.source, self.resolver = source, resolver
        self._start_afresh()

    def poll(self, peers: frozenset[str]) -> None:
        if self._tail.is_outdated():
            self._start_afresh()
        self.monitor.context.peers = peers
        for entries in self._tail.read():
            self.monitor.feed(entries)
            self.grew_at, self._status = time.monotonic(), None

    def happenings(self) -> list[Happening]:
        """Since the last call. Alerts of one step come most telling first."""
        happenings = self.monitor.take_happenings()
        if happenings:
            self._status = None
        fired = iter(
            sorted(
                (happening for happening in happenings if isinstance(happening, Fired)),
                key=lambda happening: (happening.alert.fired_step, self.monitor.importance(happening.alert)),
            )
        )
        return [next(fired) if isinstance(happening, Fired) else happening for happening in happenings]

    @property
    def status(self) -> BehaviorSnapshot:
        self._status = self._status or snapshot_of(self.monitor)
        return self._status

    @property
    def is_complete(self) -> bool:
        """Whether the last summary that its budget allows has come."""
        context = self.monitor.context
        budget, interval = context.settings.max_steps, context.settings.number("summary_freq") or 1
        return budget is not None and context.step + interval > budget

    def _start_afresh(self) -> None:
        self.monitor = Monitor(self.source.name, self._resolve)
        self.grew_at = time.monotonic()
        self._tail = FolderTail(self.source.source, self.resolver.replaced_files(self.source.name))
        self._status = None

    def _resolve(self, file: str, logged: Mapping[str, Any]) -> ResolvedConfig:
        return self.resolver.resolve(self.source.name, file, logged)


class RunWatch:
    def __init__(self, run: RunSource, resolver: ConfigResolver) -> None:
        self.run, self.resolver = run, resolver
        self._watches: dict[BehaviorSource, BehaviorWatch] = {}
        self._ticked_at = time.monotonic()
        self.track(run.behaviors)

    @property
    def behaviors(self) -> list[BehaviorWatch]:
        """Those with a log of this run, which leaves out what `--force` replaced."""
        return [watch for watch in self._watches.values() if watch.monitor.history.file]

    @property
    def is_complete(self) -> bool:
        return bool(self.behaviors) and all(watch.is_complete for watch in self.behaviors)

    def track(self, behaviors: Sequence[BehaviorSource]) -> None:
        self._watches = {
            source: self._watches.get(source) or BehaviorWatch(source, self.resolver) for source in behaviors
        }

    def use_resolver(self, resolver: ConfigResolver) -> None:
        """For a new launch."""
        self.resolver = resolver
        for watch in self._watches.values():
            watch.resolver = resolver

    def poll(self) -> list[Notice]:
        # One behavior may be watched on its own, and the others are still there.
        names = frozenset(source.name for source in (*self._watches, *behaviors_in(self.run.path)))
        for source, watch in self._watches.items():
            watch.poll(names - {source.name})
        return self.notices()

    def tick(self, expects_summaries: bool = True) -> list[Notice]:
        """Run the rules that go by the clock."""
        now = time.monotonic()
        if now - self._ticked_at > ASLEEP_SECONDS or not expects_summaries:
            for watch in self.behaviors:
                watch.grew_at += now - max(self._ticked_at, watch.grew_at)
        self._ticked_at = now
        # Under self-play the teams take turns, so only the silence of the last to speak counts.
        latest = max(self.behaviors, key=lambda watch: watch.grew_at, default=None)
        for watch in self.behaviors:
            is_silent = expects_summaries and watch is latest and not watch.is_complete
            watch.monitor.tick(now - watch.grew_at if is_silent else 0)
        return self.notices()

    def notices(self) -> list[Notice]:
        return [
            Notice(self.run.run_id, watch.source.name, happening)
            for watch in self._watches.values()
            for happening in watch.happenings()
        ]

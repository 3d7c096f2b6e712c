"""A run's curves, with no diagnosis."""

from collections.abc import Iterator

from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.model.logs.entries import Damage
from mla_watch.sources.logs.history import History, Observer
from mla_watch.sources.logs.tail import FolderTail

from .config_resolver import ConfigResolver
from .layout import BehaviorSource, RunSource


class _DamageList(Observer):
    """Keeps the first damage that is found in each file."""

    def __init__(self) -> None:
        super().__init__()
        self.first_by_file: dict[str, Damage] = {}

    def damaged(self, damage: Damage) -> None:
        self.first_by_file.setdefault(damage.file, damage)


def read_histories(run: RunSource) -> Iterator[tuple[BehaviorSource, History, list[Damage]]]:
    """Each behavior that has a log of this run, with its curves and what was damaged in its files."""
    resolver = ConfigResolver(run.path, WatchConfig())
    for behavior in run.behaviors:
        damage = _DamageList()
        history = History(damage)
        for entries in FolderTail(behavior.source, resolver.replaced_files(behavior.name)).read():
            history.take(entries)
        if history.file:
            yield behavior, history, list(damage.first_by_file.values())

"""What `export` takes from the logs of runs."""

import fnmatch
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from mla_watch.model.errors import MlaWatchError
from mla_watch.model.logs.entries import Damage
from mla_watch.model.logs.metrics import metric_named
from mla_watch.model.logs.series import Series
from mla_watch.model.wording import did_you_mean
from mla_watch.sources.logs.episodes import Episodes, episodes_of
from mla_watch.sources.logs.history import History

from .layout import RunSource
from .reading import read_histories


@dataclass(frozen=True, kw_only=True)
class Extract:
    """What is exported of one behavior: its chosen curves, or its episodes."""

    label: str
    behavior: str
    damage: Sequence[Damage]
    series: Sequence[Series] = ()
    # None unless episodes were asked for.
    episodes: Sequence[Episodes] | None = None


def extracts_of(runs: Iterable[tuple[str, RunSource]], patterns: Sequence[str], episodes: bool) -> Iterator[Extract]:
    """Yields the curves or the episodes to export, a behavior at a time, so that a large export needs little memory.

    It raises at its end if nothing was there. `runs` come with their labels. With no `patterns`, every tag is taken.
    """
    known_tags: set[str] = set()
    is_damaged = False
    has_matched = False
    for label, run in runs:
        for behavior, history, damage in read_histories(run):
            known_tags.update(history.series)
            is_damaged |= bool(damage)
            if episodes:
                played = episodes_of(history, behavior.folder)
                yield Extract(label=label, behavior=behavior.name, damage=damage, episodes=played)
            else:
                series = _matching(history, patterns or ["*"])
                has_matched |= bool(series)
                yield Extract(label=label, behavior=behavior.name, damage=damage, series=series)
    if is_damaged and not known_tags:
        raise MlaWatchError("There is no readable log here, so there is nothing to export. See the warning above.")
    if patterns and not has_matched:
        raise MlaWatchError(f"None of these runs has the tag {patterns[0]!r}.{did_you_mean(patterns[0], known_tags)}")


def _matching(history: History, patterns: Sequence[str]) -> list[Series]:
    """The series whose tags match any pattern. A pattern is a tag, a glob, or a plain name such as `reward`."""
    exact = set(patterns)
    for metric in filter(None, map(metric_named, patterns)):
        exact.update(history.tags(metric)[:1])
    return [
        series
        for tag, series in history.series.items()
        if tag in exact or any(fnmatch.fnmatchcase(tag, pattern) for pattern in patterns)
    ]

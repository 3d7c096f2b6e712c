"""Tidy rows of a run's points or episodes, as CSV or JSON Lines."""

import fnmatch
import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, fields
from typing import IO, Any

from mla_watch.model.logs.metrics import metric_named
from mla_watch.sources.logs.episodes import Episodes
from mla_watch.sources.logs.history import History

from .json_output import strict
from .tables import write_csv

POINT_COLUMNS = ("run_id", "behavior", "tag", "step", "wall_time", "value")
EPISODE_COLUMNS = ("run_id", "behavior", *(field.name for field in fields(Episodes)))

Row = tuple[Any, ...]


def tags_matching(history: History, patterns: Sequence[str]) -> list[str]:
    """A pattern is a tag, a glob, or a plain name such as `reward`."""
    named = [tag for pattern in patterns if (metric := metric_named(pattern)) for tag in history.tags(metric)[:1]]
    exact = {*patterns, *named}
    return [tag for tag in history.series if tag in exact or any(fnmatch.fnmatchcase(tag, each) for each in patterns)]


def point_rows(run_id: str, behavior: str, history: History, tags: Sequence[str]) -> Iterator[Row]:
    for series in (history.series[tag] for tag in tags):
        for step, wall_time, value in zip(series.steps, series.wall_times, series.values, strict=True):
            # A CSV log has no times.
            yield run_id, behavior, series.tag, step, wall_time or None, value


def episode_rows(run_id: str, behavior: str, episodes: Iterable[Episodes]) -> Iterator[Row]:
    return ((run_id, behavior, *astuple(entry)) for entry in episodes)


def what_episodes_are(episodes: Sequence[Episodes]) -> str:
    if not episodes:
        return "no episode has been logged"
    if episodes[0].kind == "episode":
        return "one row for each episode"
    kept = "their spread" if any(entry.min is not None for entry in episodes) else "only their mean"
    return f"one row for each summary, as the log keeps no single episodes but {kept}"


def write_rows(stream: IO[str], columns: Sequence[str], rows: Iterable[Row], as_json_lines: bool) -> None:
    if as_json_lines:
        stream.writelines(json.dumps(dict(zip(columns, map(strict, row), strict=True))) + "\n" for row in rows)
    else:
        write_csv(stream, itertools.chain([columns], rows))

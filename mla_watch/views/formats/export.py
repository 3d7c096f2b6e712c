"""Tidy rows of a run's points or episodes, as CSV or JSON Lines."""

import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, fields
from typing import IO, Any

from mla_watch.runs.exporting import Extract
from mla_watch.sources.logs.episodes import Episodes
from mla_watch.views.console.terminal import Terminal

from .json_output import strict
from .tables import write_csv

POINT_COLUMNS = ("run_id", "behavior", "tag", "step", "wall_time", "value")
EPISODE_COLUMNS = ("run_id", "behavior", *(field.name for field in fields(Episodes)))


def write_export(
    stream: IO[str], extracts: Iterable[Extract], aside: Terminal, *, of_episodes: bool, as_json_lines: bool
) -> None:
    """Writes the points or the episodes as CSV or JSON Lines.

    The rows go to `stream`, and what a person should know of them to `aside`.
    """
    columns = EPISODE_COLUMNS if of_episodes else POINT_COLUMNS
    rows = itertools.chain.from_iterable(_rows(extract, aside) for extract in extracts)
    if as_json_lines:
        stream.writelines(json.dumps(dict(zip(columns, map(strict, row), strict=True))) + "\n" for row in rows)
    else:
        write_csv(stream, itertools.chain([columns], rows))


def _rows(extract: Extract, aside: Terminal) -> Iterator[tuple[Any, ...]]:
    """Yields one behavior's rows, and tells `aside` of damaged files and of what a row of episodes stands for."""
    for damage in extract.damage:
        aside.say(f"Warning: in {extract.label}, {damage.file} {damage.what}.")
    if extract.episodes is not None:
        aside.say(f"{extract.label} / {extract.behavior}: {_what_episodes_are(extract.episodes)}.")
        for entry in extract.episodes:
            yield extract.label, extract.behavior, *astuple(entry)
    for series in extract.series:
        for step, wall_time, value in zip(series.steps, series.wall_times, series.values, strict=True):
            # A CSV log has no times.
            yield extract.label, extract.behavior, series.tag, step, wall_time or None, value


def _what_episodes_are(episodes: Sequence[Episodes]) -> str:
    if not episodes:
        return "no episode has been logged"
    if episodes[0].kind == "episode":
        return "one row for each episode"
    kept = "their spread" if any(entry.min is not None for entry in episodes) else "only their mean"
    return f"one row for each summary, as the log keeps no single episodes but {kept}"

"""A comparison as tables of text, which the terminal, Markdown and the report all show; and as CSV."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any, TypeVar

from mla_watch.model.logs.metrics import Metric, figure_text
from mla_watch.model.wording import as_typed, duration, number, percent, short_count
from mla_watch.runs.comparison.game_differences import GameDifference
from mla_watch.runs.comparison.result import BehaviorComparison, Comparison, RunFigures
from mla_watch.runs.differences.project import SourceLine
from mla_watch.views.console.terminal import printable

from .tables import markdown_table, markdown_text

Rows = list[list[str]]
Figure = TypeVar("Figure")
UNKNOWN = "-"
# Last in a CSV, so that the columns of earlier releases keep their places.
LAST_COLUMNS = ("lessons_at_common_step", "final_elo", "final_reward", "final_group_reward", "note", "game_changes")
NEWEST_COLUMNS = ("rank", "too_short", "success_rate", "other_game")


def caption(behavior: BehaviorComparison) -> str:
    better = ", lower is better" if behavior.lower_is_better else ""
    return f"{behavior.metric}, smoothed over {short_count(behavior.window_steps)} steps{better}"


def fact_rows(behavior: BehaviorComparison) -> Rows:
    """A row for each fact, and a column for each run."""
    figure = partial(figure_text, behavior.metric)
    facts: dict[str, Callable[[RunFigures], str]] = {
        "Rank": lambda run: "too short" if run.too_short else _or_unknown(run.rank, str),
        "Group": lambda run: run.group or UNKNOWN,
        "Final": lambda run: _or_unknown(run.final, figure),
        "Success rate": lambda run: _or_unknown(run.success_rate, percent),
        "Final ELO": lambda run: _or_unknown(run.final_elo, number),
        "Final reward": lambda run: _or_unknown(run.final_reward, number),
        "Final group reward": lambda run: _or_unknown(run.final_group_reward, number),
        "Best": lambda run: _or_unknown(run.best, lambda best: f"{figure(best)} at {short_count(run.best_step or 0)}"),
        f"At step {_or_unknown(behavior.common_step, short_count)}": lambda run: _or_unknown(
            run.at_common_step, figure
        ),
        "Lesson there": lambda run: _lessons(run.lessons_at_common_step) or UNKNOWN,
        f"Steps to {_or_unknown(behavior.target, figure)}": lambda run: (
            "never"
            if run.steps_to_target is None and run.best is not None and not run.other_game
            else _or_unknown(run.steps_to_target, short_count)
        ),
        "Steps": lambda run: short_count(run.last_step),
        "Time": lambda run: _or_unknown(run.seconds, duration),
        "Steps/s": lambda run: _or_unknown(run.steps_per_second, number),
        "Lesson": lambda run: _lessons(run.lessons) or "none",
        "Warnings": lambda run: ", ".join(run.open_warnings) or "none",
    }
    if len(behavior.runs) < 3:
        del facts["Rank"]
    if not behavior.groups:
        del facts["Group"]
    repeated = "Success rate" if behavior.metric == Metric.SUCCESS.label else f"Final {behavior.metric}"
    for name in ("Success rate", "Final ELO", "Final reward", "Final group reward", "Lesson there"):
        if name == repeated or all(facts[name](run) == UNKNOWN for run in behavior.runs):
            del facts[name]
    return [
        ["", *(run.run_id for run in behavior.runs)],
        *([name, *map(fact, behavior.runs)] for name, fact in facts.items()),
    ]


def setting_rows(behavior: BehaviorComparison) -> Rows:
    rows = [[_short_key(key), *map(_setting, values.values())] for key, values in behavior.settings.items()]
    return [["Settings that differ", *(run.run_id for run in behavior.runs)], *rows] if rows else []


def note_lines(behavior: BehaviorComparison) -> list[tuple[str, str]]:
    """Each with its lead. Runs with the same note share a line."""
    runs: dict[str, list[str]] = {}
    for run in behavior.runs:
        if run.note:
            runs.setdefault(run.note, []).append(run.run_id)
    return [(f"Note on {_names(run_ids)}", note) for note, run_ids in runs.items()]


def game_lists(behavior: BehaviorComparison, with_source: bool = False) -> list[tuple[str, tuple[str, ...], list[str]]]:
    """Each has a heading, sentences, and the lines of source if asked for. Runs with the same changes share a list."""
    runs: dict[GameDifference, list[str]] = {}
    for change in behavior.game_changes:
        runs.setdefault(replace(change, to_run=""), []).append(change.to_run)
    return [
        (
            f"Changes in the game, from {change.from_run} to {_names(new)}",
            change.differences,
            source_rows(change.source) if with_source else [],
        )
        for change, new in runs.items()
    ]


def source_rows(lines: Sequence[SourceLine]) -> list[str]:
    """As in a diff, each behind its place."""
    places = [f"{PurePosixPath(each.path).name}:{each.line}" for each in lines]
    width = max(map(len, places), default=0)
    return [
        printable(f"{'+' if each.change == 'added' else '-'} {place:{width}}  {each.text}")
        for each, place in zip(lines, places, strict=True)
    ]


def group_caption(behavior: BehaviorComparison) -> str:
    where = (
        "where each run ended"
        if behavior.groups_step is None
        else f"over the last summaries up to step {behavior.groups_step:,}"
    )
    return f"Groups by {behavior.metric} {where}" + ", lower is better" * behavior.lower_is_better


def group_rows(behavior: BehaviorComparison) -> Rows:
    figure = partial(figure_text, behavior.metric)
    rows = [
        [
            group.name,
            str(group.runs),
            figure(group.interquartile_mean),
            _or_unknown(group.interval, lambda ends: f"{figure(ends[0])} to {figure(ends[1])}"),
            ", ".join(f"{other} {chance:.0%}" for other, chance in list(group.probability_of_improvement.items())[:4]),
        ]
        for group in behavior.groups
    ]
    return [["Group", "Runs", "Interquartile mean", "95% interval", "Chance to beat"], *rows] if rows else []


def transposed(rows: Rows) -> Rows:
    return [list(column) for column in zip(*rows, strict=True)]


def as_markdown(comparison: Comparison, with_source: bool = False) -> str:
    parts = []
    for behavior in comparison.behaviors:
        parts += [f"## {markdown_text(behavior.name)}", f"By {markdown_text(caption(behavior))}."]
        parts += [markdown_table(rows) for rows in (fact_rows(behavior), setting_rows(behavior)) if rows]
        if behavior.groups:
            parts += [f"{markdown_text(group_caption(behavior))}:", markdown_table(group_rows(behavior))]
        for heading, found, source in game_lists(behavior, with_source):
            parts += [f"{markdown_text(heading)}:", "\n".join(f"- {markdown_text(each)}" for each in found)]
            # Each row starts with its sign, so none can close the fence.
            parts += ["\n".join(["```diff", *source, "```"])] if source else []
        parts += [markdown_text(f"{lead}: {note}") for lead, note in note_lines(behavior)]
        parts += map(markdown_text, (behavior.conclusion, *behavior.remarks))
    return "\n\n".join(parts) + "\n"


def csv_rows(comparison: Comparison) -> list[list[Any]]:
    """A row for each behavior of each run."""
    records = [record for behavior in comparison.behaviors for record in _records(behavior)]
    columns = list(dict.fromkeys(key for record in records for key in record))
    columns.sort(key=lambda column: (column in NEWEST_COLUMNS, column in LAST_COLUMNS))
    return [columns, *([record.get(column) for column in columns] for record in records)]


def _records(behavior: BehaviorComparison) -> Iterator[dict[str, Any]]:
    groups = {group.name: group for group in behavior.groups}
    shared = {
        key: getattr(behavior, key)
        for key in ("metric", "window_steps", "common_step", "target", "winner", "conclusion")
    }
    for run in behavior.runs:
        record = asdict(run) | {"lessons": _lessons(run.lessons), "open_warnings": " ".join(run.open_warnings)} | shared
        record["lessons_at_common_step"] = _lessons(run.lessons_at_common_step)
        changes = (change for change in behavior.game_changes if change.to_run == run.run_id)
        record["game_changes"] = " ".join(f"From {each.from_run}: {' '.join(each.differences)}" for each in changes)
        if group := groups.get(run.group or ""):
            low, high = group.interval or (None, None)
            record |= {"group_interquartile_mean": group.interquartile_mean, "group_low": low, "group_high": high}
            record |= {f"group_beats:{other}": chance for other, chance in group.probability_of_improvement.items()}
        yield record | {f"setting:{key}": values[run.run_id] for key, values in behavior.settings.items()}


def _or_unknown(figure: Figure | None, show: Callable[[Figure], str]) -> str:
    return UNKNOWN if figure is None else show(figure)


def _names(run_ids: list[str]) -> str:
    return ", ".join(run_ids) if len(run_ids) <= 3 else f"{run_ids[0]} and {len(run_ids) - 1} more"


def _lessons(lessons: Mapping[str, int]) -> str:
    return ", ".join(
        f"{parameter} {lesson}" if len(lessons) > 1 else str(lesson) for parameter, lesson in lessons.items()
    )


def _short_key(key: str) -> str:
    for section in ("hyperparameters.", "network_settings.", "reward_signals.", "environment_parameters."):
        key = key.removeprefix(section)
    return key


def _setting(value: Any) -> str:
    if isinstance(value, float):
        # In full where three digits would make two values look the same.
        return as_typed(value) if float(as_typed(value)) == value else f"{value:.8g}"
    return UNKNOWN if value is None else str(value).lower() if isinstance(value, bool) else str(value)

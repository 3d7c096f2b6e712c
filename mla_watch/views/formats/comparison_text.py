"""A comparison as tables of text, which the terminal, Markdown and the report all show."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any, NamedTuple, TypeVar

from mla_watch.model.logs.metrics import Metric, figure_text
from mla_watch.model.wording import as_typed, duration, number, percent, short_count
from mla_watch.runs.comparison.game_differences import GameDifference
from mla_watch.runs.comparison.result import BehaviorComparison, Comparison, RunFigures
from mla_watch.runs.differences.project import SourceLine
from mla_watch.views.console.terminal import printable

from .tables import markdown_table, markdown_text

# Cells of text, with the headings first.
Grid = list[list[str]]
Figure = TypeVar("Figure")

UNKNOWN = "-"
MOST_NAMED = 3
MOST_RIVALS = 4
SIGNS = {"added": "+", "removed": "-"}
# These are left out where no run has them.
OPTIONAL_FACTS = ("success_rate", "final_elo", "final_reward", "final_group_reward", "lesson_there")
# The fact that only says again what `final` says, by the metric.
SAME_AS_FINAL = {
    Metric.SUCCESS.label: "success_rate",
    Metric.ELO.label: "final_elo",
    Metric.REWARD.label: "final_reward",
    Metric.GROUP_REWARD.label: "final_group_reward",
}


class GameList(NamedTuple):
    """The changes in the game that some runs share."""

    heading: str
    sentences: tuple[str, ...]
    # Those of `source_rows`.
    source: list[str]


def caption(behavior: BehaviorComparison) -> str:
    """What the runs are compared by."""
    return _with_direction(f"{behavior.metric}, smoothed over {short_count(behavior.window_steps)} steps", behavior)


def facts_of(behavior: BehaviorComparison) -> dict[str, list[str]]:
    """The facts worth showing, by a key that never changes. Each has its heading, and then a cell for each run."""
    figure = partial(figure_text, behavior.metric)
    common_step = _or_unknown(behavior.common_step, short_count)
    target = _or_unknown(behavior.target, figure)

    def fact(heading: str, cell: Callable[[RunFigures], str]) -> list[str]:
        return [heading, *map(cell, behavior.runs)]

    facts = {
        "status": fact("Status", lambda run: run.status.upper()),
        "rank": fact("Rank", _rank),
        "group": fact("Group", lambda run: run.group or UNKNOWN),
        "final": fact("Final", lambda run: _or_unknown(run.final, figure)),
        "success_rate": fact("Success rate", lambda run: _or_unknown(run.success_rate, percent)),
        "final_elo": fact("Final ELO", lambda run: _or_unknown(run.final_elo, number)),
        "final_reward": fact("Final reward", lambda run: _or_unknown(run.final_reward, number)),
        "final_group_reward": fact("Final group reward", lambda run: _or_unknown(run.final_group_reward, number)),
        "best": fact("Best", partial(_best, behavior.metric)),
        "at_common_step": fact(f"At step {common_step}", lambda run: _or_unknown(run.at_common_step, figure)),
        "lesson_there": fact("Lesson there", lambda run: lessons_text(run.lessons_at_common_step) or UNKNOWN),
        "steps_to_target": fact(f"Steps to {target}", _steps_to_target),
        "steps": fact("Steps", lambda run: short_count(run.last_step)),
        "time": fact("Time", lambda run: _or_unknown(run.seconds, duration)),
        "speed": fact("Steps/s", lambda run: _or_unknown(run.steps_per_second, number)),
        "lesson": fact("Lesson", lambda run: lessons_text(run.lessons) or "none"),
        "warnings": fact("Warnings", lambda run: ", ".join(run.open_warnings) or "none"),
    }
    if len(behavior.runs) < 3:
        del facts["rank"]
    if not behavior.groups:
        del facts["group"]
    for key in OPTIONAL_FACTS:
        if key == SAME_AS_FINAL.get(behavior.metric) or all(cell == UNKNOWN for cell in facts[key][1:]):
            del facts[key]
    return facts


def fact_rows(behavior: BehaviorComparison) -> Grid:
    """A row for each fact, and a column for each run."""
    return [["", *(run.run_id for run in behavior.runs)], *facts_of(behavior).values()]


def setting_rows(behavior: BehaviorComparison) -> Grid:
    """A row for each setting that differs. Empty if none does."""
    if not behavior.settings:
        return []
    rows = [[_short_key(key), *map(_setting, values.values())] for key, values in behavior.settings.items()]
    return [["Settings that differ", *(run.run_id for run in behavior.runs)], *rows]


def note_lines(behavior: BehaviorComparison) -> list[tuple[str, str]]:
    """The user's notes, each with its lead. Runs with the same note share a line."""
    runs: dict[str, list[str]] = {}
    for run in behavior.runs:
        if run.note:
            runs.setdefault(run.note, []).append(run.run_id)
    return [(f"Note on {_names(run_ids)}", note) for note, run_ids in runs.items()]


def game_lists(behavior: BehaviorComparison, with_source: bool = False) -> list[GameList]:
    """The changes in the game, with their lines of C# only if asked for. Runs with the same changes share a list."""
    runs: dict[GameDifference, list[str]] = {}
    for change in behavior.game_changes:
        runs.setdefault(replace(change, to_run=""), []).append(change.to_run)
    return [
        GameList(
            heading=f"Changes in the game, from {change.from_run} to {_names(run_ids)}",
            sentences=change.differences,
            source=source_rows(change.source) if with_source else [],
        )
        for change, run_ids in runs.items()
    ]


def source_rows(lines: Sequence[SourceLine]) -> list[str]:
    """Lines of C# as in a diff, each behind its place."""
    places = [f"{PurePosixPath(line.path).name}:{line.line}" for line in lines]
    width = max(map(len, places), default=0)
    return [
        printable(f"{SIGNS[line.change]} {place:{width}}  {line.text}")
        for line, place in zip(lines, places, strict=True)
    ]


def group_caption(behavior: BehaviorComparison) -> str:
    """What the groups are compared by, and where."""
    if behavior.groups_step is None:
        where = "where each run ended"
    else:
        where = f"over the last summaries up to step {behavior.groups_step:,}"
    return _with_direction(f"Groups by {behavior.metric} {where}", behavior)


def group_rows(behavior: BehaviorComparison) -> Grid:
    """A row for each group. Empty with no groups."""
    if not behavior.groups:
        return []
    figure = partial(figure_text, behavior.metric)
    rows = [["Group", "Runs", "Interquartile mean", "95% interval", "Chance to beat"]]
    for group in behavior.groups:
        interval = _or_unknown(group.interval, lambda ends: " to ".join(map(figure, ends)))
        chances = [f"{other} {chance:.0%}" for other, chance in group.probability_of_improvement.items()]
        rows.append(
            [group.name, str(group.runs), figure(group.interquartile_mean), interval, ", ".join(chances[:MOST_RIVALS])]
        )
    return rows


def transposed(rows: Grid) -> Grid:
    return [list(column) for column in zip(*rows, strict=True)]


def lessons_text(lessons: Mapping[str, int]) -> str:
    """The lesson of each curriculum as text. A lone curriculum needs no name, so it is just the number."""
    if len(lessons) == 1:
        return str(next(iter(lessons.values())))
    return ", ".join(f"{parameter} {lesson}" for parameter, lesson in lessons.items())


def markdown_of(comparison: Comparison, with_source: bool = False) -> str:
    parts = []
    for behavior in comparison.behaviors:
        parts += [f"## {markdown_text(behavior.name)}", f"By {markdown_text(caption(behavior))}."]
        parts += [markdown_table(rows) for rows in (fact_rows(behavior), setting_rows(behavior)) if rows]
        if behavior.groups:
            parts += [f"{markdown_text(group_caption(behavior))}:", markdown_table(group_rows(behavior))]
        for changes in game_lists(behavior, with_source):
            parts.append(f"{markdown_text(changes.heading)}:")
            parts.append("\n".join(f"- {markdown_text(sentence)}" for sentence in changes.sentences))
            if changes.source:
                # Each row starts with its sign, so none can close the fence.
                parts.append("\n".join(["```diff", *changes.source, "```"]))
        parts += [markdown_text(f"{lead}: {note}") for lead, note in note_lines(behavior)]
        parts += map(markdown_text, (behavior.conclusion, *behavior.remarks))
    return "\n\n".join(parts) + "\n"


def _with_direction(text: str, behavior: BehaviorComparison) -> str:
    return f"{text}, lower is better" if behavior.lower_is_better else text


def _rank(run: RunFigures) -> str:
    return "too short" if run.too_short else _or_unknown(run.rank, str)


def _best(metric: str, run: RunFigures) -> str:
    """The cell with a run's best figure and its step."""
    if run.best is None:
        return UNKNOWN
    return f"{figure_text(metric, run.best)} at {short_count(run.best_step or 0)}"


def _steps_to_target(run: RunFigures) -> str:
    if run.steps_to_target is not None:
        return short_count(run.steps_to_target)
    was_in_the_race = run.best is not None and not run.other_game
    return "never" if was_in_the_race else UNKNOWN


def _or_unknown(figure: Figure | None, show: Callable[[Figure], str]) -> str:
    return UNKNOWN if figure is None else show(figure)


def _names(run_ids: list[str]) -> str:
    """Run-ids as a list in words, or the first and a count if there are many."""
    if len(run_ids) > MOST_NAMED:
        return f"{run_ids[0]} and {len(run_ids) - 1} more"
    return ", ".join(run_ids)


def _short_key(key: str) -> str:
    for section in ("hyperparameters.", "network_settings.", "reward_signals.", "environment_parameters."):
        key = key.removeprefix(section)
    return key


def _setting(value: Any) -> str:
    """A setting's value as the text of a cell."""
    if value is None:
        return UNKNOWN
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        # In full where three digits would make two values look the same.
        return as_typed(value) if float(as_typed(value)) == value else f"{value:.8g}"
    return str(value)

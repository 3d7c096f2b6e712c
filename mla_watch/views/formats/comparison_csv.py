"""A comparison as one table, for a spreadsheet or a script."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from mla_watch.runs.comparison.result import BehaviorComparison, Comparison

from .comparison_text import lessons_text

# Fields of a behavior's comparison that each of its rows repeats.
SHARED_COLUMNS = ("metric", "window_steps", "common_step", "target", "winner", "conclusion")


def csv_rows(comparison: Comparison) -> list[list[Any]]:
    """The headings, and a row for each behavior of each run."""
    records = [record for behavior in comparison.behaviors for record in _records(behavior)]
    columns = list(dict.fromkeys(key for record in records for key in record))
    return [columns, *([record.get(column) for column in columns] for record in records)]


def _records(behavior: BehaviorComparison) -> Iterator[dict[str, Any]]:
    """Each run's cells by their columns: its figures, then the behavior's, its group's and its settings."""
    groups = {group.name: group for group in behavior.groups}
    for run in behavior.runs:
        record = asdict(run)
        record["lessons"] = lessons_text(run.lessons)
        record["open_warnings"] = " ".join(run.open_warnings)
        record["lessons_at_common_step"] = lessons_text(run.lessons_at_common_step)
        record |= {column: getattr(behavior, column) for column in SHARED_COLUMNS}
        record["game_changes"] = " ".join(
            f"From {change.from_run}: {' '.join(change.differences)}"
            for change in behavior.game_changes
            if change.to_run == run.run_id
        )
        group = groups.get(run.group or "")
        if group:
            low, high = group.interval or (None, None)
            record |= {"group_interquartile_mean": group.interquartile_mean, "group_low": low, "group_high": high}
            record |= {f"group_beats:{other}": chance for other, chance in group.probability_of_improvement.items()}
        record |= {f"setting:{key}": values[run.run_id] for key, values in behavior.settings.items()}
        yield record

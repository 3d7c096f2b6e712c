"""The settings of a sweep, best first, by the same statistics as `compare`."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mla_watch.comparison.compare import Comparison
from mla_watch.comparison.groups import judge_groups

from .space import Setting, describe

if TYPE_CHECKING:
    from .study import Entry


@dataclass(frozen=True)
class Rank:
    """`score` is the interquartile mean of the runs' final progress. `lesson` is the mean lesson reached."""

    settings: Setting
    run_ids: tuple[str, ...]
    states: tuple[str, ...]
    score: float | None
    interval: tuple[float, float] | None
    lesson: float | None


def by_setting(entries: Sequence["Entry"]) -> dict[str, list["Entry"]]:
    """By a label that is unique, even where two settings read the same."""
    labels: dict[int, str] = {}
    for entry in entries:
        if entry.setting_number not in labels:
            label = describe(entry.setting)
            labels[entry.setting_number] = f"{label} (#{entry.setting_number})" if label in labels.values() else label
    return {label: [entry for entry in entries if entry.setting_number == number] for number, label in labels.items()}


def rank(entries: Sequence["Entry"], comparison: Comparison) -> tuple[list[Rank], str]:
    """And a sentence on whether the first has really won. A run of several behaviors scores their mean."""
    finals: dict[str, list[float]] = {}
    for run in (run for behavior in comparison.behaviors for run in behavior.runs if run.final is not None):
        finals.setdefault(run.run_id, []).append(run.final or 0)
    settings = by_setting([entry for entry in entries if entry.state != "waiting"])
    scores = {
        label: [statistics.fmean(finals[entry.run_id]) for entry in runs if entry.is_done and entry.run_id in finals]
        for label, runs in settings.items()
    }
    groups, _, conclusion = judge_groups(scores)
    facts = {group.name: group for group in groups}
    ranks = []
    for label, runs in settings.items():
        group = facts.get(label)
        lessons = [entry.report.lesson for entry in runs if entry.is_done and entry.report.lesson is not None]
        ranks.append(
            Rank(
                runs[0].setting,
                tuple(entry.run_id for entry in runs),
                tuple(entry.state for entry in runs),
                group.interquartile_mean if group else None,
                group.interval if group else None,
                statistics.fmean(lessons) if lessons else None,
            )
        )
    ranks.sort(key=lambda each: (each.score is None, -(each.lesson or 0), -(each.score or 0)))
    if len({each.lesson for each in ranks if each.score is not None}) > 1:
        conclusion = "The settings reached different lessons. A later lesson ranks first, whatever its reward."
    return ranks, conclusion if len(groups) > 1 else ""

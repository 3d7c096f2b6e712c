"""The settings of a sweep, best first, by the same statistics as `compare`."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mla_watch.runs.comparison.compare import Comparison
from mla_watch.runs.comparison.groups import judge_groups

from .space import Setting, describe

if TYPE_CHECKING:
    from .study import Trial


@dataclass(frozen=True)
class Rank:
    """`score` is the interquartile mean of the runs' final progress. `lesson` is the mean lesson reached."""

    settings: Setting
    run_ids: tuple[str, ...]
    states: tuple[str, ...]
    score: float | None
    interval: tuple[float, float] | None
    lesson: float | None
    # The mean of its runs.
    success_rate: float | None = None


def by_setting(trials: Sequence["Trial"]) -> dict[str, list["Trial"]]:
    """By a label that is unique, even where two settings read the same."""
    labels: dict[int, str] = {}
    for trial in trials:
        if trial.setting_number not in labels:
            label = describe(trial.setting)
            labels[trial.setting_number] = f"{label} (#{trial.setting_number})" if label in labels.values() else label
    return {label: [trial for trial in trials if trial.setting_number == number] for number, label in labels.items()}


def rank(trials: Sequence["Trial"], comparison: Comparison) -> tuple[list[Rank], str]:
    """And a sentence on whether the first has really won. A run of several behaviors scores their mean."""
    finals: dict[str, list[float]] = {}
    every_run = [run for behavior in comparison.behaviors for run in behavior.runs]
    for run in (run for run in every_run if run.final is not None):
        finals.setdefault(run.run_id, []).append(run.final or 0)
    settings = by_setting([trial for trial in trials if trial.state != "waiting"])
    scores = {
        label: [statistics.fmean(finals[trial.run_id]) for trial in runs if trial.is_done and trial.run_id in finals]
        for label, runs in settings.items()
    }
    groups, _, conclusion = judge_groups(scores)
    facts = {group.name: group for group in groups}
    ranks = []
    for label, runs in settings.items():
        group = facts.get(label)
        lessons = [trial.report.lesson for trial in runs if trial.is_done and trial.report.lesson is not None]
        done = {trial.run_id for trial in runs if trial.is_done}
        rates = [run.success_rate for run in every_run if run.run_id in done and run.success_rate is not None]
        ranks.append(
            Rank(
                runs[0].setting,
                tuple(trial.run_id for trial in runs),
                tuple(trial.state for trial in runs),
                group.interquartile_mean if group else None,
                group.interval if group else None,
                statistics.fmean(lessons) if lessons else None,
                statistics.fmean(rates) if rates else None,
            )
        )
    ranks.sort(key=lambda each: (each.score is None, -(each.lesson or 0), -(each.score or 0)))
    if len({each.lesson for each in ranks if each.score is not None}) > 1:
        conclusion = "The settings reached different lessons. A later lesson ranks first, whatever its reward."
    return ranks, conclusion if len(groups) > 1 else ""

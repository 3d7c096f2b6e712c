"""What comparing needs of one behavior of one run, so that the rest of its log can be let go."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mla_watch.measures.behavior_curves import NO_CURVE, BehaviorCurves, parameter_of
from mla_watch.measures.curves import Curve
from mla_watch.measures.progress import LEAST_POINTS
from mla_watch.measures.tallies import Tallies
from mla_watch.model.config.behavior import BehaviorSettings
from mla_watch.model.logs.inspection import Inspection
from mla_watch.model.logs.metrics import TALLIED, Metric, metric_named
from mla_watch.runs.diagnose import judgements_of
from mla_watch.runs.differences.game_settings import game_settings
from mla_watch.runs.differences.rewards import Rewards, rewards_of
from mla_watch.runs.follow import RunWatch
from mla_watch.runs.launches import game_of, note_of, stored_project
from mla_watch.runs.layout import RunSource
from mla_watch.runs.overview import warnings_of
from mla_watch.runs.records.game import GameRecord
from mla_watch.runs.records.project import ProjectRecord
from mla_watch.sources.logs.frameworks import all_frameworks
from mla_watch.sources.logs.history import History
from mla_watch.verdict.monitor import Monitor
from mla_watch.verdict.snapshot import snapshot_of

from .smoothing import smooth

KEPT = (Metric.REWARD, Metric.GROUP_REWARD, Metric.ELO, Metric.VALUE_LOSS, Metric.ENTROPY)


@dataclass(frozen=True)
class Track:
    run_id: str
    behavior: str
    last_step: int
    progress_metric: Metric
    # By the name of the metric, and by the tag that was asked for.
    curves: Mapping[str, Curve]
    # Where each curve that has a point ends, as the verdict and `runs` give it.
    finals: Mapping[str, float]
    tags: tuple[str, ...]
    seconds: float | None
    steps_per_second: float | None
    lessons: Mapping[str, int]
    open_warnings: tuple[str, ...]
    settings: Mapping[str, Any]
    goal: str | None
    # By parameter. A run that stayed in lesson 0 has one too, if it logged it.
    lesson_curves: Mapping[str, Curve]
    points_overlap: bool
    is_self_play: bool
    note: str | None
    game: GameRecord | None
    inspection: Inspection | None
    project: ProjectRecord | None = None
    rewards: Rewards = field(default_factory=Rewards)
    # The share of episodes that end in success, even in a run where none did. Empty if endings were not counted.
    success_or_zero: Curve = NO_CURVE
    # What the success rate is counted from, and the endings that are a success.
    tallies: Tallies | None = None
    successes: tuple[str, ...] = ()
    # The run's folder, and that of the run which it tries again.
    family: frozenset[Path] = frozenset()
    # The points that the final figure of `progress_metric` rests on: summaries may be left out, or pooled.
    progress_curve: Curve = NO_CURVE

    def final_steps(self, metric: str) -> NDArray[np.int64]:
        """Those of the points from which the final figure was taken."""
        steps, fair = self.curves[metric].steps, self.progress_curve.steps
        is_progress = metric == self.progress_metric.label and len(fair) and fair[-1] == steps[-1]
        return fair if is_progress else steps

    def final_at(self, metric: str, steps: NDArray[np.int64]) -> float:
        """The final figure, had the run made its summaries at these steps, and ended at the last."""
        curve, step = self.curves[metric], int(steps[-1])
        if curve.steps[-1] <= step:
            return self.finals[metric]
        if metric == Metric.SUCCESS.label and self.tallies:
            latest, _ = self.tallies.until(step).latest()
            return sum(latest.shares.get(label, 0.0) for label in self.successes)
        # The final figure looks back a number of summaries, so with other gaps it would lag by other steps.
        steps = steps[steps >= curve.steps[0]]
        gap = int(np.median(np.diff(steps))) if len(steps) > 1 else 1
        values = np.interp(steps, curve.steps, smooth(curve, gap).values)
        return Curve(steps, values).now if len(steps) >= LEAST_POINTS else float(values[-1])

    def lessons_at(self, step: int) -> dict[str, int]:
        passed = {name: curve.before(step + 1).values for name, curve in self.lesson_curves.items()}
        return {name: round(float(values[-1])) for name, values in passed.items() if len(values)}


def labels_of(runs: Sequence[RunSource]) -> list[str]:
    """Run-ids, or paths for runs that share one."""
    uses = Counter(run.run_id for run in runs)
    return [run.run_id if uses[run.run_id] == 1 else run.path.as_posix() for run in runs]


def short_labels(runs: Mapping[str, RunSource]) -> dict[str, str]:
    """For each label that is a path, its shortest end that no other label has. For people, not for scripts."""

    def ends(label: str) -> list[str]:
        parts = label.split("/")
        return ["/".join(parts[start:]) for start in reversed(range(len(parts)))]

    uses = Counter(end for label in runs for end in ends(label))
    return {
        label: label if label == run.run_id else next((end for end in ends(label) if uses[end] == 1), label)
        for label, run in runs.items()
    }


def tracks_of(watch: RunWatch, label: str, tag: str | None = None) -> list[Track]:
    tracks, note, game, project = [], note_of(watch), game_of(watch), stored_project(watch)
    for behavior, judgement in judgements_of(watch).items():
        curves = behavior.curves
        kept = {metric.label: curves.curve(metric) for metric in KEPT} | ({tag: _asked_for(curves, tag)} if tag else {})
        kept.setdefault(Metric.SUCCESS.label, curves.success_curve)
        seconds, steps = _training_time(curves.history)
        tracks.append(
            Track(
                label,
                curves.name,
                curves.step,
                curves.progress_metric,
                kept,
                _finals(behavior.monitor, kept),
                tuple(curves.history.series),
                seconds or None,
                steps / seconds if seconds else None,
                {curriculum.parameter: curriculum.number for curriculum in curves.curricula},
                warnings_of(judgement),
                _settings(behavior.monitor.trained_with or curves.settings)
                | game_settings(behavior.source.folder.parent),
                curves.watch_config.goal,
                _lesson_curves(curves),
                curves.history.framework.points_overlap,
                bool(curves.history.tags(Metric.ELO)),
                note,
                game,
                curves.inspection,
                project,
                rewards_of(curves),
                curves.tallies.share_curve(curves.breakdown.successes)
                if curves.tallies and curves.breakdown
                else NO_CURVE,
                tallies=curves.tallies,
                successes=curves.breakdown.successes if curves.breakdown else (),
                family=_family(watch),
                progress_curve=curves.progress_curve,
            )
        )
    return tracks


def meaning_of(tag: str) -> Metric | None:
    meanings = (framework.meaning(tag) for framework in all_frameworks())
    return next((meaning[0] for meaning in meanings if meaning), metric_named(tag))


def is_success_rate(name: str, tags: Collection[str]) -> bool:
    """A game may have its own tag with such a name."""
    return meaning_of(name) is Metric.SUCCESS and (name == Metric.SUCCESS.tag or name not in tags)


def _family(watch: RunWatch) -> frozenset[Path]:
    run = watch.run.path
    parents = [run / launch.retry_of for launch in watch.resolver.launches if launch.retry_of]
    return frozenset(folder.resolve() for folder in (run, *parents))


def _finals(monitor: Monitor, curves: Mapping[str, Curve]) -> dict[str, float]:
    shown = {gauge.name: gauge.now for gauge in snapshot_of(monitor, ()).gauges}

    def final(name: str, curve: Curve) -> float:
        metric = meaning_of(name)
        if curve is monitor.context.success_curve:
            return shown[Metric.SUCCESS.label]
        is_that_metric = metric and np.array_equal(curve.values, monitor.context.curve(metric).values)
        return shown.get(metric.label, curve.now) if metric and is_that_metric else curve.now

    return {name: final(name, curve) for name, curve in curves.items() if len(curve)}


def _asked_for(curves: BehaviorCurves, tag: str) -> Curve:
    """The tag itself, or what stands for the same thing in this run's framework or release."""
    metric = meaning_of(tag)
    if is_success_rate(tag, curves.history.series):
        return curves.success_curve
    # Several tags of these kinds differ from each other, so none stands in for another.
    has_stand_ins = metric not in (Metric.OTHER_LOSS, Metric.SCHEDULE, Metric.INTRINSIC_REWARD, Metric.LESSON, *TALLIED)
    is_negated = metric in curves.history.framework.negated
    if metric and (is_negated or tag not in curves.history.series) and (has_stand_ins or "/" not in tag):
        return curves.curve(metric)
    return curves.tag_curve(tag)


def _lesson_curves(curves: BehaviorCurves) -> dict[str, Curve]:
    tags = curves.history.tags(Metric.LESSON)
    return {parameter_of(tag): curves.tag_curve(tag) for tag in tags}


def _training_time(history: History) -> tuple[float, int]:
    """Seconds, and the steps made in them. The time between launches does not count."""
    waits, steps = np.diff(history.wall_times), np.diff(history.steps)
    counted = np.isfinite(waits) & (waits >= 0)
    counted[[start - 1 for start in history.launch_starts if 0 < start <= len(waits)]] = False
    return float(waits[counted].sum()), int(steps[counted].sum())


def _settings(settings: BehaviorSettings) -> dict[str, Any]:
    parameters = {
        f"environment_parameters.{name}": ", ".join(
            lesson.value + (f" until {lesson.measure} {lesson.threshold:g}" if lesson.threshold is not None else "")
            for lesson in lessons
        )
        for name, lessons in settings.curricula.items()
    }
    return {**settings.values, **parameters}

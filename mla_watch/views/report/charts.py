"""The data behind the report's charts."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mla_watch.measures.curves import Curve, Values
from mla_watch.model.logs.metrics import TALLIED, Metric
from mla_watch.model.wording import capitalised
from mla_watch.runs.comparison.track import meaning_of
from mla_watch.runs.diagnose import BehaviorDiagnosis
from mla_watch.sources.logs.episodes import beside, summaries_of
from mla_watch.verdict.monitor import Monitor
from mla_watch.views.console.terminal import printable

from .lessons import thresholds_of
from .thinning import reduced, with_spikes
from .troubles import end_of, visible_alerts

PARTS = 500
# Each of these is one chart whatever a framework calls it. They come first, in this order.
LEADING = (
    Metric.ELO,
    Metric.GROUP_REWARD,
    Metric.REWARD,
    Metric.SUCCESS,
    Metric.LENGTH,
    Metric.VALUE_LOSS,
    Metric.POLICY_LOSS,
    Metric.TOTAL_LOSS,
    Metric.ENTROPY,
    Metric.VALUE_ESTIMATE,
    Metric.LEARNING_RATE,
)


@dataclass
class Chart:
    title: str
    order: int
    healthy: str
    x_title: str
    tags: list[str] = field(default_factory=list)
    lines: list[dict[str, Any]] = field(default_factory=list)
    # Those that are drawn as a band, and so have no chart of their own.
    band_tags: list[str] = field(default_factory=list)


def charts_of(monitor: Monitor, judged: BehaviorDiagnosis, run: int, asked: str | None = None) -> Iterator[Chart]:
    """One for each tag. `_min` and `_max` tags become the band of their `_mean`. `asked` comes first."""
    curves, history = monitor.curves, monitor.curves.history
    leading = {tags[0]: metric for metric in LEADING if (tags := history.tags(metric))}
    # The user's own meaning of success may have no tag, or another than the one that was logged.
    leading[Metric.SUCCESS.tag] = Metric.SUCCESS
    in_bands = {
        pair[i]
        for tag in history.series
        if set(pair := [beside(tag, "min"), beside(tag, "max")]) <= history.series.keys()
        for i in (0, 1)
    }
    if asked and asked not in history.series and (stand_in := meaning_of(asked)):
        asked = stand_in.tag if stand_in is Metric.SUCCESS else next(iter(history.tags(stand_in)), None)
    for tag in dict.fromkeys([*history.series, Metric.SUCCESS.tag]):
        metric, graph = leading.get(tag), history.framework.metric_of(tag)
        has_points = len(curves.success_curve) if metric is Metric.SUCCESS else history.series[tag]
        # What is tallied is drawn in the stacks.
        if not has_points or ((tag in in_bands or graph in TALLIED) and tag != asked):
            continue
        curve = curves.curve(metric) if metric else curves.tag_curve(tag)
        curve = curves.success_curve if metric is Metric.SUCCESS else curve
        meaning = history.framework.meaning(tag)
        means = reduced(curve, 2 * PARTS)
        line = {
            "run": run,
            "raw": _xy(with_spikes(curve, PARTS)),
            "means": _xy(means),
            # Only of a thinned curve: what the log has at the steps of its means.
            "logged": _rounded(curve.values[curve.steps.searchsorted(means.steps, "right") - 1])
            if len(means) < len(curve)
            else None,
            "thresholds": thresholds_of(monitor) if metric is Metric.REWARD else [],
            "band": _band(monitor, tag),
            "stairs": meaning is not None and meaning[0] is Metric.LESSON,
            "marks": _marks(monitor, judged, tag, metric) if history.is_on_step_axis(tag) else [],
        }
        is_progress = metric is curves.progress_metric
        order = -1 if is_progress else LEADING.index(metric) if metric else len(LEADING) + (graph is None)
        yield Chart(
            capitalised(metric.label) if metric else tag,
            -2 if tag == asked else order,
            graph.healthy if graph else "",
            "Steps" if history.is_on_step_axis(tag) else "The tag's own count",
            [f"minus {tag}" if metric in history.framework.negated else tag]
            if metric and metric is not Metric.SUCCESS
            else [],
            [line],
            [f"{tag}_hist"] * (f"{tag}_hist" in history.histograms)
            + [each for each in (beside(tag, "min"), beside(tag, "max")) if each in in_bands],
        )


def _xy(curve: Curve) -> dict[str, list[Any]]:
    return {"x": curve.steps.tolist(), "y": _rounded(curve.values)}


def _rounded(values: Values) -> list[float]:
    """To the digits that a log's 32-bit numbers have."""
    return [float(f"{value:.7g}") for value in values.tolist()]


def _band(monitor: Monitor, tag: str) -> list[dict[str, list[Any]]] | None:
    history = monitor.curves.history
    if f"{tag}_hist" not in history.histograms and beside(tag, "min") not in history.series:
        return None
    rows = np.array([(entry.step, entry.min, entry.max) for entry in summaries_of(history, tag)], float).reshape(-1, 3)
    if not len(rows := rows[np.isfinite(rows).all(axis=1)]):
        return None
    steps = rows[:, 0].astype(np.int64)
    return [
        _xy(reduced(Curve(steps, rows[:, column]), PARTS, how)) for column, how in ((1, np.minimum), (2, np.maximum))
    ]


def _marks(monitor: Monitor, judged: BehaviorDiagnosis, tag: str, metric: Metric | None) -> list[dict[str, Any]]:
    """Each alert on the curve that it is about, and every warning, suspect and lesson on the progress curve too."""
    is_progress, marks = metric is monitor.curves.progress_metric, []
    for alert in visible_alerts(judged):
        rule = monitor.rules.get(alert.rule)
        subject = rule.needs[0] if rule and rule.needs else None
        is_about = subject is not None and (
            subject in (tag, metric)
            or (isinstance(subject, Metric) and tag in monitor.curves.history.tags(subject)[:1])
        )
        if alert.fired_step and (is_about or (is_progress and alert.is_pressing)):
            kind, end = alert.kind, end_of(alert, judged.alerts)
            marks.append(
                {
                    "step": alert.fired_step,
                    "until": end,
                    "kind": kind,
                    "label": f"{alert.rule} (over)" if end else "check " * (kind == "suspect") + alert.rule,
                    "text": printable(alert.first_message),
                }
            )
    for curriculum in monitor.curves.curricula if metric else ():
        numbers = curriculum.curve.values.round()
        for index in (np.flatnonzero(np.diff(numbers)) + 1)[:100]:
            label = f"lesson {numbers[index]:.0f}"
            marks.append(
                {
                    "step": int(curriculum.curve.steps[index]),
                    "kind": "lesson",
                    "label": label,
                    "text": printable(curriculum.parameter),
                }
            )
    return marks

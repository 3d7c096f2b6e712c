"""What a log knows of single episodes."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from mla_watch.model.logs.entries import HistogramSummary
from mla_watch.model.logs.framework import HISTOGRAM
from mla_watch.model.logs.metrics import Metric

from .history import History

MEAN = re.compile(r"_(mean|avg)(?=/|$)")


@dataclass(frozen=True)
class Episodes:
    """One `episode` with its `reward`, or a `summary` of several with whichever of the rest the log kept."""

    kind: Literal["episode", "summary"]
    step: int
    reward: float | None = None
    count: int | None = None
    min: float | None = None
    mean: float | None = None
    max: float | None = None
    std: float | None = None


def episodes_of(history: History, folder: Path) -> list[Episodes]:
    """Single episodes where the log or the files in its `folder` have them, and else a row for each summary."""
    framework = history.framework
    singles = list(framework.single_episodes(folder)) if framework.single_episodes else []
    if singles:
        return [Episodes("episode", step, reward) for step, reward in singles]
    tags = history.tags(Metric.REWARD)
    if not tags:
        return []
    if framework.points_are_episodes:
        series = history.series[tags[0]]
        return [Episodes("episode", step, value) for step, value in zip(series.steps, series.values, strict=True)]
    return summaries_of(history, tags[0])


def summaries_of(history: History, tag: str) -> list[Episodes]:
    """The spread behind each point of a tag, from its histogram or from its `_min` and `_max` tags."""
    means = _by_step(history, tag)
    lows = _statistic(history, tag, "min")
    highs = _statistic(history, tag, "max")
    deviations = _statistic(history, tag, "std")
    counts = _by_step(history, f"{tag.rpartition('/')[0]}/episode_count")
    by_step = {step: Episodes("summary", step, mean=mean) for step, mean in means.items()}
    for step in lows.keys() & highs.keys() & means.keys():
        count = int(counts[step]) if math.isfinite(counts.get(step, math.nan)) else None
        by_step[step] = replace(by_step[step], count=count, min=lows[step], max=highs[step], std=deviations.get(step))
    for histogram in history.histograms.get(tag + HISTOGRAM, ()):
        if 0 < histogram.count < math.inf:
            by_step[histogram.step] = _of_histogram(histogram)
    return [by_step[step] for step in sorted(by_step)]


def _of_histogram(histogram: HistogramSummary) -> Episodes:
    """The count, range, mean and deviation of the episodes that a histogram sums up."""
    mean = histogram.total / histogram.count
    return Episodes(
        kind="summary",
        step=histogram.step,
        count=int(histogram.count),
        min=histogram.low,
        mean=mean,
        max=histogram.high,
        std=math.sqrt(max(0, histogram.squares / histogram.count - mean * mean)),
    )


def beside(tag: str, statistic: str) -> str:
    """The `_min` or `_max` tag that goes with a `_mean` tag. Empty for any other tag."""
    return MEAN.sub(f"_{statistic}", tag) if MEAN.search(tag) else ""


def _statistic(history: History, tag: str, statistic: str) -> dict[int, float]:
    """By step, the values of the `_min`, `_max` or `_std` tag that goes with a `_mean` tag."""
    other = beside(tag, statistic)
    return _by_step(history, other) if other else {}


def _by_step(history: History, tag: str) -> dict[int, float]:
    """The values of a tag, by step. Empty if the log lacks the tag."""
    series = history.series.get(tag)
    if not series:
        return {}
    return dict(zip(series.steps, series.values, strict=True))

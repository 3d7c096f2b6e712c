"""What a log knows of single episodes."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from mla_watch.model.logs.metrics import Metric

from .history import History

MEAN = re.compile(r"_(mean|avg)(?=/|$)")


@dataclass(frozen=True)
class Episodes:
    """An `episode` has its `reward`. A `summary` has whichever of the rest the log kept."""

    kind: Literal["episode", "summary"]
    step: int
    reward: float | None = None
    count: int | None = None
    min: float | None = None
    mean: float | None = None
    max: float | None = None
    std: float | None = None


def episodes_of(history: History, folder: Path) -> list[Episodes]:
    framework, tags = history.framework, history.tags(Metric.REWARD)
    if framework.single_episodes and (singles := list(framework.single_episodes(folder))):
        return [Episodes("episode", step, reward) for step, reward in singles]
    if not tags:
        return []
    series = history.series[tags[0]]
    if framework.points_are_episodes:
        return [Episodes("episode", step, value) for step, value in zip(series.steps, series.values, strict=True)]
    return summaries_of(history, tags[0])


def summaries_of(history: History, tag: str) -> list[Episodes]:
    """The spread behind each point of a tag, from its histogram or from its `_min` and `_max` tags."""
    series = history.series[tag]
    known = {step: Episodes("summary", step, mean=mean) for step, mean in zip(series.steps, series.values, strict=True)}
    low, high, std = (_by_step(history, beside(tag, name)) for name in ("min", "max", "std"))
    counts = _by_step(history, f"{tag.rpartition('/')[0]}/episode_count")
    for step in low.keys() & high.keys() & known.keys():
        count = int(counts[step]) if math.isfinite(counts.get(step, math.nan)) else None
        known[step] = Episodes("summary", step, None, count, low[step], known[step].mean, high[step], std.get(step))
    for spread in history.histograms.get(f"{tag}_hist") or ():
        if 0 < spread.count < math.inf:
            mean = spread.total / spread.count
            deviation = math.sqrt(max(0, spread.squares / spread.count - mean * mean))
            known[spread.step] = Episodes(
                "summary", spread.step, None, int(spread.count), spread.low, mean, spread.high, deviation
            )
    return [known[step] for step in sorted(known)]


def beside(tag: str, statistic: str) -> str:
    """The `_min` or `_max` tag that goes with a `_mean` tag. Empty for any other tag."""
    return MEAN.sub(f"_{statistic}", tag) if MEAN.search(tag) else ""


def _by_step(history: History, tag: str) -> dict[int, float]:
    series = history.series.get(tag)
    return dict(zip(series.steps, series.values, strict=True)) if series and tag else {}

"""A curriculum as the report shows it: the reward that each lesson needs, and how far off the current one is."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from mla_watch.measures.curricula import CurriculumState
from mla_watch.model.wording import number
from mla_watch.verdict.monitor import Monitor
from mla_watch.verdict.snapshot import lesson_snapshot
from mla_watch.views.console.terminal import printable
from mla_watch.views.live.status import distance_text, lesson_text

MOST_LESSONS = 100


def current_lessons(monitor: Monitor) -> list[str]:
    return [lesson_text(lesson_snapshot(monitor.context, curriculum)) for curriculum in monitor.curves.curricula]


def thresholds_of(monitor: Monitor) -> list[dict[str, Any]]:
    """A level line for each stay in a lesson that this behavior's reward ends, the latest first."""
    return [line for curriculum in monitor.curves.curricula for line in _lines_of(monitor, curriculum)]


def _lines_of(monitor: Monitor, curriculum: CurriculumState) -> Iterator[dict[str, Any]]:
    """The chart's threshold lines for one curriculum: one for each stay in a lesson that reward ends."""
    steps = curriculum.curve.steps
    numbers = curriculum.curve.values.round()
    edges = [0, *(np.flatnonzero(np.diff(numbers)) + 1), len(numbers)]
    stays = list(itertools.pairwise(edges))[-MOST_LESSONS:]
    for start, end in reversed(stays):
        index = int(numbers[start])
        if not 0 <= index < len(curriculum.lessons) - 1:
            continue
        lesson = curriculum.lessons[index]
        if lesson.measure != "reward" or lesson.behavior in monitor.curves.peers:
            continue
        if lesson.threshold is None or not np.isfinite(lesson.threshold):
            continue
        label = f"needs {number(lesson.threshold)}"
        short = label
        if end == len(numbers):
            current = lesson_snapshot(monitor.context, curriculum)
            label = lesson_text(current)
            short = distance_text(current) or short
        span = [int(steps[start]), int(steps[min(end, len(steps) - 1)])]
        yield {"x": span, "y": lesson.threshold, "label": printable(label), "short": short}

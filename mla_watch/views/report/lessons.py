"""A curriculum as the report shows it: the reward that each lesson needs, and how far off the current one is."""

import itertools
from typing import Any

import numpy as np

from mla_watch.model.wording import number
from mla_watch.verdict.monitor import Monitor
from mla_watch.verdict.snapshot import lesson_snapshot
from mla_watch.views.console.terminal import printable
from mla_watch.views.live.status import distance_text, lesson_text

MOST_LESSONS = 100


def current_lessons(monitor: Monitor) -> list[str]:
    return [lesson_text(lesson_snapshot(monitor.context, each)) for each in monitor.curves.curricula]


def thresholds_of(monitor: Monitor) -> list[dict[str, Any]]:
    """A level line for each stay in a lesson that this behavior's reward ends, the latest first."""
    thresholds: list[dict[str, Any]] = []
    for curriculum in monitor.curves.curricula:
        now = lesson_snapshot(monitor.context, curriculum)
        steps, numbers = curriculum.curve.steps, curriculum.curve.values.round()
        edges = [0, *(np.flatnonzero(np.diff(numbers)) + 1), len(numbers)]
        for start, end in reversed(list(itertools.pairwise(edges))[-MOST_LESSONS:]):
            if not 0 <= (index := int(numbers[start])) < len(curriculum.lessons) - 1:
                continue
            lesson = curriculum.lessons[index]
            if lesson.measure != "reward" or lesson.threshold is None or lesson.behavior in monitor.curves.peers:
                continue
            needs = f"needs {number(lesson.threshold)}"
            label, short = (lesson_text(now), distance_text(now) or needs) if end == len(numbers) else (needs, needs)
            span = [int(steps[start]), int(steps[min(end, len(steps) - 1)])]
            thresholds.append({"x": span, "y": lesson.threshold, "label": printable(label), "short": short})
    return [each for each in thresholds if np.isfinite(each["y"])]

"""What runs of one seed each show."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from mla_watch.measures.curves import STANDARD_ERRORS
from mla_watch.model.logs.metrics import Metric, figure_text

# A gap is large when it is this share of the most that either run has moved since its start.
LARGE_SHARE = 0.5
# A run that is this many times longer than the shortest has more to tell.
LONGER = 1.25
MORE_SEEDS = "train several seeds of each and compare with --group."


@dataclass(frozen=True)
class Reading:
    """A run's smoothed value at a step, how far that may be off by chance, and the lessons that it was in."""

    step: int
    value: float
    error: float
    lessons: Mapping[str, int]


@dataclass(frozen=True)
class Entrant:
    run_id: str
    start: float
    # None if its log starts after the common step.
    common: Reading | None
    end: Reading
    settings_differ_from: frozenset[str]


def conclude(entrants: Sequence[Entrant], metric: str, sign: int, has_direction: bool) -> str:
    """`entrants` are ranked, best first."""
    show = partial(figure_text, metric)
    if len(entrants) > 2:
        return _of_many(entrants, metric, sign, has_direction)
    there = [(run, run.common) for run in entrants if run.common]
    if len(there) < 2:
        return f"There is nothing to compare: fewer than two runs have {metric} over the same steps."
    (first, ahead), (second, behind) = sorted(there, key=lambda each: -sign * each[1].value)
    step, gap = ahead.step, abs(ahead.value - behind.value)
    is_overtaken = sign * second.end.value > sign * first.end.value and _is_beyond_noise(second.end, first.end)
    if is_overtaken and not _in_other_lessons(second.end, first.end):
        ends = "better" if has_direction else "higher"
        return (
            f"{second.run_id} ends {ends} than {first.run_id} in {metric}: {_at(second.end, metric)}, against "
            f"{_at(first.end, metric)}. At step {step:,}, the last that both reached, {second.run_id} had "
            f"{show(behind.value)} and {first.run_id} had {show(ahead.value)}. The runs differ in length, and "
            f"each is one seed. To be sure, use the same number of steps, {MORE_SEEDS}"
        )
    if _in_other_lessons(ahead, behind):
        return (
            f"At step {step:,}, {first.run_id} was in {_lessons(ahead)} and {second.run_id} in {_lessons(behind)}. "
            f"Those are different tasks, so their {metric} there ({show(ahead.value)} and {show(behind.value)}) "
            "does not say which is better. Go by the lessons."
        )
    verb = "leads" if has_direction else "is higher than"
    both = f"{first.run_id} and {second.run_id}"
    lead = f"{first.run_id} {verb} {second.run_id} by {_gap(metric, gap)}" if gap else f"{both} are level"
    later = "".join(
        f" {run.run_id} went on to {_at(run.end, metric)}." for run in (first, second) if run.end.step > LONGER * step
    )
    return f"At step {step:,}, {lead} in {metric}. {_weigh(metric, first, second, ahead, behind)}{later}"


def _of_many(entrants: Sequence[Entrant], metric: str, sign: int, has_direction: bool) -> str:
    first, second = entrants[:2]
    show = partial(figure_text, metric)
    if _in_other_lessons(first.end, second.end):
        return (
            f"{first.run_id} ended in {_lessons(first.end)} and {second.run_id} in {_lessons(second.end)}. Those are "
            f"different tasks, so their {metric} ({show(first.end.value)} and {show(second.end.value)}) does not "
            "say which is better. Go by the lessons."
        )
    among = [run for run in entrants if not _in_other_lessons(first.end, run.end)]
    runs = f"{len(among)} runs" if len(among) == len(entrants) else f"the runs in {_lessons(first.end)}"
    said = (
        f"{first.run_id} ends {'best' if has_direction else 'highest'} of {runs} in {metric}, with "
        f"{show(first.end.value)}. {second.run_id} is next, with {show(second.end.value)}. "
        f"{_weigh(metric, first, second, first.end, second.end)}"
    )
    for run in entrants[1:]:
        if not (run.common and first.common) or first.end.step <= LONGER * run.end.step:
            continue
        was_ahead = sign * run.common.value > sign * first.common.value and _is_beyond_noise(run.common, first.common)
        if was_ahead and not _in_other_lessons(run.common, first.common):
            return (
                f"{said} {run.run_id} trained for fewer steps, and was ahead at step {run.common.step:,}: "
                f"{show(run.common.value)} against {show(first.common.value)}."
            )
    return said


def _weigh(metric: str, first: Entrant, second: Entrant, ahead: Reading, behind: Reading) -> str:
    show = partial(figure_text, metric)
    if not _is_beyond_noise(ahead, behind):
        return f"That is within the noise of the curves. To find a small difference, {MORE_SEEDS}"
    moved = max(abs(ahead.value - first.start), abs(behind.value - second.start))
    if abs(ahead.value - behind.value) < LARGE_SHARE * moved:
        return f"With one run each, seeds alone may explain a difference of this size. To be sure, {MORE_SEEDS}"
    size = f"{show(ahead.value)} against {show(behind.value)} is a large gap, well beyond their noise."
    if second.run_id not in first.settings_differ_from:
        return f"{size} No known setting differs between them, so look for a change in the game, or try other seeds."
    return f"{size} Each is still only one seed, so repeat the weaker run before you blame what differs."


def _is_beyond_noise(one: Reading, other: Reading) -> bool:
    return abs(one.value - other.value) > STANDARD_ERRORS * math.hypot(one.error, other.error)


def _in_other_lessons(one: Reading, other: Reading) -> bool:
    return lessons_differ([one.lessons, other.lessons])


def lessons_differ(lessons: Sequence[Mapping[str, int]]) -> bool:
    """Only a curriculum that two runs share counts. A run with none may be playing any lesson's task."""
    return any(len({each[name] for each in lessons if name in each}) > 1 for name in set().union(*lessons))


def _gap(metric: str, gap: float) -> str:
    return f"{100 * gap:.2g} points" if metric == Metric.SUCCESS.label and gap < 0.995 else figure_text(metric, gap)


def _at(reading: Reading, metric: str) -> str:
    return f"{figure_text(metric, reading.value)} at step {reading.step:,}"


def _lessons(reading: Reading) -> str:
    several = len(reading.lessons) > 1
    return ", ".join(f"lesson {at} of {name}" if several else f"lesson {at}" for name, at in reading.lessons.items())

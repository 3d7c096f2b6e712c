"""What one run against one run shows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mla_watch.diagnosis.curves import STANDARD_ERRORS
from mla_watch.wording import number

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
    common: Reading
    end: Reading
    settings_differ_from: frozenset[str]


def conclude(entrants: Sequence[Entrant], metric: str, sign: int, has_direction: bool) -> str:
    if len(entrants) < 2:
        return f"There is nothing to compare: fewer than two runs have {metric} over the same steps."
    first, second = sorted(entrants, key=lambda run: -sign * run.common.value)[:2]
    step, gap = first.common.step, abs(first.common.value - second.common.value)
    last = max(entrants, key=lambda run: sign * run.end.value)
    if last is not first and _is_beyond_noise(last.end, first.end) and not _in_other_lessons(last.end, first.end):
        ends = "better" if has_direction else "higher"
        return (
            f"{last.run_id} ends {ends} than {first.run_id} in {metric}: {_at(last.end)}, against {_at(first.end)}. "
            f"At step {step:,}, the last that all reached, {last.run_id} had {number(last.common.value)} and "
            f"{first.run_id} had {number(first.common.value)}. The runs differ in length, and each is one seed. "
            f"To be sure, use the same number of steps, {MORE_SEEDS}"
        )
    for other in (second, *entrants):
        if _in_other_lessons(first.common, other.common):
            return (
                f"At step {step:,}, {first.run_id} was in {_lessons(first.common)} and {other.run_id} in "
                f"{_lessons(other.common)}. Those are different tasks, so their {metric} there "
                f"({number(first.common.value)} and {number(other.common.value)}) does not say which is better. "
                "Go by the lessons."
            )
    verb = "leads" if has_direction else "is higher than"
    both = f"{first.run_id} and {second.run_id}"
    lead = f"{first.run_id} {verb} {second.run_id} by {number(gap)}" if gap else f"{both} are level"
    later = "".join(
        f" {run.run_id} went on to {_at(run.end)}." for run in (first, second) if run.end.step > LONGER * step
    )
    return f"At step {step:,}, {lead} in {metric}. {_weigh(first, second)}{later}"


def _weigh(first: Entrant, second: Entrant) -> str:
    gap = abs(first.common.value - second.common.value)
    if not _is_beyond_noise(first.common, second.common):
        return f"That is within the noise of the curves. To find a small difference, {MORE_SEEDS}"
    if gap < LARGE_SHARE * max(abs(run.common.value - run.start) for run in (first, second)):
        return f"With one run each, seeds alone may explain a difference of this size. To be sure, {MORE_SEEDS}"
    size = (
        f"{number(first.common.value)} against {number(second.common.value)} is a large gap, well beyond their noise."
    )
    if second.run_id not in first.settings_differ_from:
        return f"{size} No known setting differs, so look for a change in the game, or try other seeds."
    return f"{size} Each is still only one seed, so repeat the weaker run before you blame what differs."


def _is_beyond_noise(one: Reading, other: Reading) -> bool:
    return abs(one.value - other.value) > STANDARD_ERRORS * math.hypot(one.error, other.error)


def _in_other_lessons(one: Reading, other: Reading) -> bool:
    return lessons_differ([one.lessons, other.lessons])


def lessons_differ(lessons: Sequence[Mapping[str, int]]) -> bool:
    """Only a curriculum that two runs share counts. A run with none may be playing any lesson's task."""
    return any(len({each[name] for each in lessons if name in each}) > 1 for name in set().union(*lessons))


def _at(reading: Reading) -> str:
    return f"{number(reading.value)} at step {reading.step:,}"


def _lessons(reading: Reading) -> str:
    several = len(reading.lessons) > 1
    return ", ".join(f"lesson {at} of {name}" if several else f"lesson {at}" for name, at in reading.lessons.items())

"""Makes one line of a call that is reached in several ways."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from mla_watch.model.project.facts import RewardLine

from .requirements import shortened


def merged(lines: Iterable[RewardLine]) -> list[RewardLine]:
    """The lines without repeats. Of those that differ only in their circumstances, what is true of all is kept."""
    alike = defaultdict(list)
    for line in lines:
        plain = replace(line, low=None, high=None, occasion="", condition="", is_time_out=False, may_not_pay=False)
        alike[plain].append(line)
    return [_as_one(group) for group in alike.values()]


def _as_one(lines: list[RewardLine]) -> RewardLine:
    lows = [line.low for line in lines if line.low is not None]
    highs = [line.high for line in lines if line.high is not None]
    conditions = dict.fromkeys(line.condition for line in lines)
    occasions = dict.fromkeys(line.occasion for line in lines)
    return replace(
        lines[0],
        low=min(lows) if len(lows) == len(lines) else None,
        high=max(highs) if len(highs) == len(lines) else None,
        condition=shortened(" || ".join(conditions)) if all(conditions) else "",
        occasion=" or ".join(occasions) if all(occasions) else "",
        is_time_out=all(line.is_time_out for line in lines),
        may_not_pay=all(line.may_not_pay for line in lines),
    )

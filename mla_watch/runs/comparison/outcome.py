"""Where a second try ended, against where the first did."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mla_watch.measures.curves import STANDARD_ERRORS, Curve
from mla_watch.measures.progress import Scatter
from mla_watch.model.logs.metrics import Metric
from mla_watch.runs.differences.game_changes import were_rewarded_differently

from .track import Track

# Two seeds differ by this share of what was learned, however smooth their curves are.
SEED_SHARE = 0.1


@dataclass(frozen=True)
class RewardChange:
    behavior: str
    metric: str
    before: float
    after: float
    # The gap is more than seeds make, and it is beyond the noise of the curves.
    is_large: bool
    is_beyond_noise: bool
    lessons_gained: int
    # False for reward, where the two were rewarded differently.
    is_comparable: bool = True


def reward_changes(before: Sequence[Track], after: Sequence[Track]) -> list[RewardChange]:
    """In reward, and in success rate. Self-play's ELO and rate are left out, as each run has its own opponents."""
    changes, earlier = [], {track.behavior: track for track in before}
    for new in after:
        if not (old := earlier.get(new.behavior)):
            continue
        reward = (Metric.REWARD if new.progress_metric is Metric.ELO else new.progress_metric).label
        if reward in old.finals and reward in new.finals:
            changes.append(_change(old, new, reward, not were_rewarded_differently([old, new])))
        if all(Metric.SUCCESS.label in each.finals and not each.is_self_play for each in (old, new)):
            changes.append(_change(old, new, Metric.SUCCESS.label, is_comparable=True))
    return changes


def _change(old: Track, new: Track, metric: str, is_comparable: bool) -> RewardChange:
    curves = [each.curves[metric] for each in (old, new)]
    then, now = old.finals[metric], new.finals[metric]
    learned = max(float(np.ptp(curve.values)) for curve in curves)
    is_large = abs(now - then) > SEED_SHARE * learned
    is_beyond_noise = abs(now - then) > STANDARD_ERRORS * math.hypot(*map(_error, curves))
    lessons = sum(new.lessons.values()) - sum(old.lessons.values())
    return RewardChange(new.behavior, metric, then, now, is_large, is_beyond_noise, lessons, is_comparable)


def _error(curve: Curve) -> float:
    """How far the level of the last tenth may be off by chance."""
    return Scatter(curve.values, 0, overlapping=False).error(max(1, len(curve) // 10))

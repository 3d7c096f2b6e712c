"""Where a second try ended, against where the first did."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mla_watch.diagnosis.curves import STANDARD_ERRORS, Curve
from mla_watch.diagnosis.progress import Scatter
from mla_watch.logs.metrics import Metric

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


def reward_changes(before: Sequence[Track], after: Sequence[Track]) -> list[RewardChange]:
    """ELO is left out, as each run has its own opponents."""
    changes, earlier = [], {track.behavior: track for track in before}
    for new in after:
        metric = (Metric.REWARD if new.progress_metric is Metric.ELO else new.progress_metric).label
        if not (old := earlier.get(new.behavior)) or not all(len(each.curves[metric]) for each in (old, new)):
            continue
        curves = [each.curves[metric] for each in (old, new)]
        then, now = old.finals[metric], new.finals[metric]
        learned = max(float(np.ptp(curve.values)) for curve in curves)
        is_large = abs(now - then) > SEED_SHARE * learned
        is_beyond_noise = abs(now - then) > STANDARD_ERRORS * math.hypot(*map(_error, curves))
        lessons = sum(new.lessons.values()) - sum(old.lessons.values())
        changes.append(RewardChange(new.behavior, metric, then, now, is_large, is_beyond_noise, lessons))
    return changes


def _error(curve: Curve) -> float:
    """How far the level of the last tenth may be off by chance."""
    return Scatter(curve.values, 0, overlapping=False).error(max(1, len(curve) // 10))

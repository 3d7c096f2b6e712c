"""Whether two runs were rewarded differently, so that their rewards do not compare."""

import itertools
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from mla_watch.in_trainer.inspection.ledger import MAX_STEP, NO_REWARD, OTHER_PENALTY, OTHER_REWARD, value_in
from mla_watch.in_trainer.inspection.tally_tags import STEP_REWARD
from mla_watch.measures.behavior_curves import BehaviorCurves
from mla_watch.measures.curves import window
from mla_watch.measures.tracing import constants_on_the_way
from mla_watch.model.logs.tally import Tally

# An untrained agent would have met a value this many times, so it did not just fail to reach it.
SURELY_MET = 5
# The Inspector allows no longer Decision Period, so another one cannot change the cost of a decision by more.
LONGEST_PERIOD = 20
# Shorter episodes have no decision between the first and the last, and so show no cost of a step.
LEAST_DECISIONS = 3
# Values that differ by less than this share are the same.
SAME = 0.01


@dataclass(frozen=True)
class Rewards:
    """How one behavior was rewarded, as far as is known."""

    # Without their places, as a line that moves is the same. Empty with no project.
    lines: Mapping[tuple[object, ...], int] = field(default_factory=dict)
    # The whole run, and its untrained start. None where values may change by design, or nothing was counted.
    whole: Tally | None = None
    untrained: Tally | None = None
    # None unless it was the same in every summary.
    step_reward: float | None = None


def rewards_of(curves: BehaviorCurves) -> Rewards:
    paying = (each for each in curves.reward_sources.lines if each.call != "EndEpisode")
    lines = Counter[tuple[object, ...]]((each.name, each.call, each.value, each.timing) for each in paying)
    if not (tallies := curves.tallies) or curves.curricula:
        return Rewards(lines)
    whole, costs = tallies.between(0, len(tallies.steps)), curves.tag_curve(STEP_REWARD).values
    is_steady = len(costs) > 1 and not np.ptp(costs) and not whole.noise and whole.decisions >= LEAST_DECISIONS
    first, opening = tallies.latest()[1], tallies.between(0, window(len(tallies.steps), least=1))
    untrained = opening if first and opening.episodes > first.episodes else first
    untrained = None if curves.is_warm_start or curves.starts_mid_run else untrained
    return Rewards(lines, whole, untrained, whole.step_reward if is_steady else None)


def rewards_differ(one: Rewards, other: Rewards, is_same_build: bool) -> bool:
    """Only where that is sure. Edits that were never built changed nothing."""
    if one.lines and other.lines and not is_same_build:
        return one.lines != other.lines
    return _step_costs_differ(one, other) or _was_replaced(one, other)


def _step_costs_differ(one: Rewards, other: Rewards) -> bool:
    first, second = one.step_reward, other.step_reward
    if first is None or second is None or math.isclose(first, second, rel_tol=SAME):
        return False
    if first * second <= 0 or not 1 / LONGEST_PERIOD <= first / second <= LONGEST_PERIOD:
        return True
    # Another Decision Period changes the cost of a decision, but not that of a whole episode.
    tallies = [each.whole for each in (one, other) if each.whole and MAX_STEP in each.whole.returns]
    totals = [each.returns[MAX_STEP] for each in tallies if not _constants(each, at_end=False)]
    return len(totals) == 2 and not math.isclose(totals[0], totals[1], rel_tol=0.1)


def _was_replaced(old: Rewards, new: Rewards) -> bool:
    """Each run has a value of one kind that never came in the other, though untrained agents do meet them."""
    if not (old.whole and old.untrained and new.whole and new.untrained):
        return False
    slack = max(abs(each.step_reward) + each.noise for each in (old.whole, new.whole))
    # Some values of a computed ending may pass for constants.
    labels = {*old.whole.shares, *new.whole.shares}
    computed = [sign for sign, label in ((1, OTHER_REWARD), (-1, OTHER_PENALTY)) if label in labels]
    for at_end in (True, False):
        before, after = _constants(old.whole, at_end), _constants(new.whole, at_end)
        met_before, met_after = _constants(old.untrained, at_end), _constants(new.untrained, at_end)
        gone = [a for a in before if before[a] * old.whole.episodes >= SURELY_MET and _is_unlike(a, after, slack)]
        come = [b for b in after if after[b] * new.whole.episodes >= SURELY_MET and _is_unlike(b, before, slack)]
        for a, b in itertools.product(gone, come):
            missed = met_before.get(a, 0) * new.untrained.episodes + met_after.get(b, 0) * old.untrained.episodes
            if missed >= SURELY_MET and a * b >= 0 and not (at_end and any(sign * (a + b) > 0 for sign in computed)):
                return True
    return False


def _constants(tally: Tally, at_end: bool) -> dict[float, float]:
    """Each with how often an episode has it."""
    if at_end:
        ends = {0.0 if label == NO_REWARD else value_in(label): share for label, share in tally.shares.items()}
        return {value: share for value, share in ends.items() if value is not None}
    return constants_on_the_way(tally)


def _is_unlike(value: float, others: Mapping[float, float], slack: float) -> bool:
    return all(abs(value - each) > slack + SAME * abs(value) for each in others)

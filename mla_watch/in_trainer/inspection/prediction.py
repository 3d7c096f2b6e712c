"""Whether what the agent observes and does tells anything of its reward."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .actions import action_columns
from .regression import at_most, fit, products, standardised, with_random_features
from .sample import Sample, Table
from .sensors import rounded

if TYPE_CHECKING:
    from .sample import Array

# With more values than this, or a camera, a small sample cannot find the ones that matter.
MOST_VALUES = 64
LEAST_DECISIONS = 4000
LEAST_REWARDS = 30
# Rewards are dense when more than this share of decisions get an unusual one.
DENSE = 0.3
# Each half of the test needs this share of the decisions.
LEAST_HALF = 0.2
# With this score no sensor is tried alone, as that costs time.
CLEAR = 0.85
MOST_ALONE = 4


def predict_reward(sample: Sample, table: Table) -> dict[str, float]:
    """Scores of how well observations and actions predict the reward. Empty if the sample cannot tell.

    For rare rewards and penalties, the AUC of their moment. For dense ones, the share of variance explained.
    """
    rewards = table.whole_rewards
    usual = np.median(table.whole_rewards)
    is_too_wide = sum(sample.widths) > MOST_VALUES or any(sensor.is_picture for sensor in sample.sensors)
    is_even = table.stretch % 2 == 0
    if is_too_wide or len(rewards) < LEAST_DECISIONS or min(is_even.mean(), 1 - is_even.mean()) < LEAST_HALF:
        return {}
    is_dense = bool((rewards != usual).mean() > DENSE)
    if is_dense:
        # By rank, so that a few large rewards do not decide.
        targets = {"reward_explained": _ranks(rewards)}
    else:
        events = {"reward_auc": rewards > usual, "penalty_auc": rewards < usual}
        targets = {key: moments for key, moments in events.items() if moments.sum() >= LEAST_REWARDS}
    if not targets:
        return {}
    best: dict[str, float] = {}
    for columns in _column_sets(sample):
        scores = _scores(_features(sample, table, columns, is_dense), targets, is_even)
        best = {key: rounded(max(score, best.get(key, 0))) for key, score in scores.items()}
        if next(iter(best.values())) >= CLEAR:
            break
    return best


def _whole_moves(moves: Array, stretch: Array) -> Array:
    """The changes in observations, with the last of each stretch scaled to the length of the one before it.

    An episode ends between two decisions, so its last move is shorter. That would give any ending away, even to an
    agent that cannot see its cause.
    """
    goes_on = stretch[1:] == stretch[:-1]
    last = np.flatnonzero(np.append(False, goes_on) & np.append(~goes_on, True))
    lengths = np.linalg.norm(moves, axis=1)
    moves = moves.copy()
    moves[last] *= (lengths[last - 1] / np.maximum(lengths[last], 1e-20))[:, None]
    return moves


def _column_sets(sample: Sample) -> list[slice]:
    """The slices of observation columns to predict from: all sensors, then the first few each alone.

    An irrelevant sensor drowns a good one.
    """
    edges = np.cumsum([0, *sample.widths])
    alone = [slice(start, end) for start, end in zip(edges, edges[1:])]
    if len(alone) <= 1:
        return [slice(None)]
    return [slice(None), *alone[:MOST_ALONE]]


def _scores(features: Array, targets: dict[str, Array], is_even: Array) -> dict[str, float]:
    """How well the features tell each target. Each half of the episodes is guessed from the other."""
    wanted = standardised(np.stack(list(targets.values()), axis=1))
    guesses = np.empty_like(wanted)
    for part in (is_even, ~is_even):
        guesses[part] = features[part] @ fit(features[~part], wanted[~part], ridge=10.0)
    scores = {}
    for (key, target), guess, exact in zip(targets.items(), guesses.T, wanted.T):
        if target.dtype == bool:
            found = int(target.sum())
            others = int((~target).sum())
            scores[key] = (_ranks(guess)[target].sum() - found * (found - 1) / 2) / (found * others)
        else:
            scores[key] = 1 - float(((exact - guess.clip(exact.min(), exact.max())) ** 2).mean())
    return scores


def _features(sample: Sample, table: Table, columns: slice, is_dense: bool) -> Array:
    """What a reward might go by: the state, its change, the actions, and their products."""
    before = standardised(table.before[:, columns])
    after = standardised(table.after[:, columns])
    actions = at_most(standardised(np.hstack(action_columns(sample, table))), 6)
    moves = table.after[:, columns] - table.before[:, columns]
    change = standardised(moves if is_dense else _whole_moves(moves, table.stretch))
    near = at_most(after, 12)
    # Squares and products give distances between two positions.
    pairs = products(near, near)[:, np.triu(np.ones((near.shape[1],) * 2, bool)).ravel()]
    extra = [change, abs(change), actions, actions**2, products(actions, at_most(before, 8)), pairs.clip(-9, 9)]
    return np.hstack([with_random_features(after, 96), *extra])


def _ranks(values: Array) -> Array:
    """The rank of each value, from 0. Equal values share theirs."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - (counts + 1) / 2)[inverse])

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
LEAST_DECISIONS, LEAST_REWARDS = 4000, 30
# Rewards are dense when more than this share of decisions get an unusual one.
DENSE = 0.3


def predict_reward(sample: Sample, table: Table) -> dict[str, float]:
    """For sparse rewards, the AUC of their moment. For dense ones, the share of variance. On other episodes."""
    rewards, usual = table.rewards, np.median(table.rewards)
    is_dense, is_found = (rewards != usual).mean() > DENSE, rewards > usual
    is_too_wide = sum(sample.widths) > MOST_VALUES or any(sensor.is_camera for sensor in sample.sensors)
    if is_too_wide or len(rewards) < LEAST_DECISIONS or not (is_dense or is_found.sum() >= LEAST_REWARDS):
        return {}
    # By rank, so that a few large rewards do not decide.
    target = standardised(_ranks(rewards)[:, None] if is_dense else is_found[:, None].astype(float))[:, 0]
    guess = _guess_from_other_episodes(_features(sample, table), target, table.stretch % 2 == 0)
    if guess is None:
        return {}
    if is_dense:
        return {"reward_explained": rounded(max(0.0, 1 - float(((target - guess) ** 2).mean())))}
    found, others = int(is_found.sum()), int((~is_found).sum())
    return {"reward_auc": rounded((_ranks(guess)[is_found].sum() - found * (found - 1) / 2) / (found * others))}


def _features(sample: Sample, table: Table) -> Array:
    before, after = standardised(table.before), standardised(table.after)
    actions = at_most(standardised(np.hstack(action_columns(sample, table))), 6)
    change, near = standardised(table.after - table.before), at_most(after, 12)
    # Squares and products give distances between two positions.
    pairs = products(near, near)[:, np.triu(np.ones((near.shape[1],) * 2, bool)).ravel()]
    extra = [change, abs(change), actions, actions**2, products(actions, at_most(before, 8)), pairs.clip(-9, 9)]
    return np.hstack([with_random_features(after, 96), *extra])


def _guess_from_other_episodes(features: Array, target: Array, is_even: Array) -> Array | None:
    if min(is_even.sum(), (~is_even).sum()) < len(target) / 5:
        return None
    guess = np.empty(len(target), np.float32)
    for part in (is_even, ~is_even):
        guess[part] = features[part] @ fit(features[~part], target[~part], 10.0)
    return guess.clip(target.min(), target.max()) if len(np.unique(target)) > 2 else guess


def _ranks(values: Array) -> Array:
    """From 0. Equal values share theirs."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - (counts + 1) / 2)[inverse])

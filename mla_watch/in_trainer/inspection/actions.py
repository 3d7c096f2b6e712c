"""How each action is used, and whether it does anything."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .regression import at_most, fit, products, standardised, with_random_features
from .sample import Sample, Table
from .sensors import rounded

if TYPE_CHECKING:
    from .sample import Array

LEAST_DECISIONS, MOST_ACTIONS, MOST_CHOICES = 1000, 64, 16
STATE_COLUMNS, OUTCOME_COLUMNS = 16, 48
# An action may show only some decisions later.
LATER = 4
# A shot may take longer still to earn anything.
MUCH_LATER = 16
# An action that hardly varies any more is no experiment.
LEAST_SPREAD = 0.05


def describe_actions(sample: Sample, table: Table, is_sampled: bool) -> list[dict[str, Any]]:
    described = []
    for column, values in enumerate(table.actions.T):
        if (index := column - sample.continuous) < 0:
            low, high = (values <= -0.999).mean(), (values >= 0.999).mean()
            use: dict[str, Any] = {"kind": "continuous", "index": column, "shares": [low, 1 - low - high, high]}
        else:
            shares = np.bincount(values.astype(int).clip(0), minlength=sample.branches[index]) / len(values)
            use = {"kind": "discrete", "index": index, "shares": shares, "free": rounded(table.free[:, index].mean())}
        use.update(
            shares=[rounded(share) for share in use["shares"]], mean=rounded(values.mean()), std=rounded(values.std())
        )
        described.append(use)
    if is_sampled and len(table.rewards) >= LEAST_DECISIONS:
        for use, effect in zip(described, _effects(sample, table)):
            use["effect"] = effect
    return described


def action_columns(sample: Sample, table: Table) -> list[Array]:
    """For each action its value, or a flag for each of its choices."""
    return [
        values[:, None].astype(np.float32)
        if column < sample.continuous
        else (values[:, None] == np.arange(min(MOST_CHOICES, sample.branches[column - sample.continuous]))).astype(
            np.float32
        )
        for column, values in enumerate(table.actions.T[:MOST_ACTIONS])
    ]


def _effects(sample: Sample, table: Table) -> list[float | None]:
    """Sampling makes actions a randomised experiment.

    What the state does not explain of an action is chance. If that goes with what the state does not explain of the
    outcome, alone or times the state, the action has an effect.
    """
    state = at_most(standardised(table.before), STATE_COLUMNS)
    features, columns = with_random_features(state, 32), action_columns(sample, table)
    outcomes = _outcomes(table)
    if not columns:
        return []
    both = np.hstack([outcomes, *columns])
    left = both - features @ fit(features, both, 1.0)
    outcomes, start = left[:, : outcomes.shape[1]], outcomes.shape[1]
    few = np.hstack([outcomes[:, :3], at_most(outcomes[:, 3:], OUTCOME_COLUMNS)])
    effects: list[float | None] = []
    for column in columns:
        chance, start = left[:, start : start + column.shape[1]], start + column.shape[1]
        if chance.std(axis=0).max() < LEAST_SPREAD:
            effects.append(None)
            continue
        effect = _strength(chance, outcomes, is_even=True)
        # The dearer test is needed only where the plain one is not clear.
        effects.append(rounded(effect if effect > 2 else max(effect, _strength(products(chance, state), few))))
    return effects


def _outcomes(table: Table) -> Array:
    """The reward and the change in observations, at once and some decisions on."""
    rows = np.arange(len(table.rewards))
    last = np.searchsorted(table.stretch, table.stretch, side="right") - 1
    later, much_later = np.minimum(rows + LATER, last), np.minimum(rows + MUCH_LATER, last)
    earned = np.cumsum(table.whole_rewards)
    rewards = np.stack([table.whole_rewards, earned[later] - earned, earned[much_later] - earned], axis=1)
    if len(rows) < 2 * (table.stretch[-1] + 1):
        # In a game of one move, nothing else can matter.
        return standardised(rewards)
    return standardised(
        np.hstack([rewards.astype(np.float32), table.after - table.before, table.after[later] - table.before])
    )


def _strength(causes: Array, outcomes: Array, is_even: bool = False) -> float:
    """The largest z score of a pair, over the largest that chance gives among so many pairs.

    `is_even` says that the causes vary about as much at every decision.
    """
    if not causes.size or not outcomes.size:
        return 0
    causes_squared, outcomes_squared = causes**2, outcomes**2
    variance = causes_squared.T @ outcomes_squared
    if is_even:
        # A choice may miss all of a few rare rewards by luck, and then seems not to vary at them.
        variance = np.maximum(variance, np.outer(causes_squared.mean(axis=0), outcomes_squared.sum(axis=0)))
    scores = abs(causes.T @ outcomes) / np.sqrt(variance + 1e-12)
    return float(scores.max() / (np.sqrt(2 * np.log(scores.size + 1)) + 1.5))

"""How each action is used, and whether it does anything."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .regression import at_most, fit, products, standardised, with_random_features
from .sample import Sample, Table
from .sensors import rounded

if TYPE_CHECKING:
    from .sample import Array

LEAST_DECISIONS = 1000
MOST_ACTIONS = 64
MOST_CHOICES = 16
STATE_COLUMNS = 16
OUTCOME_COLUMNS = 48
# An action may show only some decisions later.
LATER = 4
# A shot may take longer still to earn anything.
MUCH_LATER = 16
# An action that hardly varies any more is no experiment.
LEAST_SPREAD = 0.05
# A continuous action beyond this is at its limit.
AT_LIMIT = 0.999
# The first columns of the outcomes are rewards.
REWARD_COLUMNS = 3
# An effect of this strength needs no second test.
CLEAR = 2


def describe_actions(sample: Sample, table: Table, is_sampled: bool) -> list[dict[str, Any]]:
    """How each action is used and how clear its effect is, continuous ones first.

    Effects are tested only if the actions were drawn at random.
    """
    described = [_describe_use(sample, table, column) for column in range(table.actions.shape[1])]
    if is_sampled and len(table.rewards) >= LEAST_DECISIONS:
        for use, effect in zip(described, _effects(sample, table)):
            use["effect"] = effect
    return described


def action_columns(sample: Sample, table: Table) -> list[Array]:
    """Each action as columns for a regression: its value if continuous, or else a flag for each of its choices."""
    columns = []
    for column, values in enumerate(table.actions.T[:MOST_ACTIONS]):
        if column < sample.continuous:
            columns.append(values[:, None].astype(np.float32))
        else:
            choices = np.arange(min(MOST_CHOICES, sample.branches[column - sample.continuous]))
            columns.append((values[:, None] == choices).astype(np.float32))
    return columns


def _describe_use(sample: Sample, table: Table, column: int) -> dict[str, Any]:
    """How one action is used: its kind, index, mean, spread and shares.

    The shares are those of each choice, or of a continuous action's lower limit, its middle and its upper limit.
    """
    values = table.actions[:, column]
    use: dict[str, Any]
    if column < sample.continuous:
        low = (values <= -AT_LIMIT).mean()
        high = (values >= AT_LIMIT).mean()
        use = {"kind": "continuous", "index": column, "shares": [rounded(low), rounded(1 - low - high), rounded(high)]}
    else:
        branch = column - sample.continuous
        shares = np.bincount(values.astype(int).clip(0), minlength=sample.branches[branch]) / len(values)
        use = {
            "kind": "discrete",
            "index": branch,
            "shares": [rounded(share) for share in shares],
            "free": rounded(table.free[:, branch].mean()),
        }
    return {**use, "mean": rounded(values.mean()), "std": rounded(values.std())}


def _effects(sample: Sample, table: Table) -> list[float | None]:
    """How clearly each action changes anything, or None for one that hardly varies.

    Sampling makes actions a randomised experiment. What the state does not explain of an action is chance. If that goes
    with what the state does not explain of the outcome, alone or times the state, the action has an effect.
    """
    state = at_most(standardised(table.before), STATE_COLUMNS)
    features = with_random_features(state, 32)
    columns = action_columns(sample, table)
    outcomes = _outcomes(table)
    if not columns:
        return []
    both = np.hstack([outcomes, *columns])
    unexplained = both - features @ fit(features, both, ridge=1.0)
    end = outcomes.shape[1]
    outcomes = unexplained[:, :end]
    few_outcomes = np.hstack([outcomes[:, :REWARD_COLUMNS], at_most(outcomes[:, REWARD_COLUMNS:], OUTCOME_COLUMNS)])
    effects: list[float | None] = []
    for column in columns:
        start = end
        end += column.shape[1]
        chance = unexplained[:, start:end]
        if chance.std(axis=0).max() < LEAST_SPREAD:
            effects.append(None)
            continue
        effect = _strength(chance, outcomes, is_even=True)
        # The dearer test is needed only where the plain one is not clear.
        if effect <= CLEAR:
            effect = max(effect, _strength(products(chance, state), few_outcomes))
        effects.append(rounded(effect))
    return effects


def _outcomes(table: Table) -> Array:
    """What followed each decision: the reward and the change in observations, at once and some decisions on."""
    rows = np.arange(len(table.rewards))
    last = np.searchsorted(table.stretch, table.stretch, side="right") - 1
    later = np.minimum(rows + LATER, last)
    much_later = np.minimum(rows + MUCH_LATER, last)
    earned = np.cumsum(table.whole_rewards)
    rewards = np.stack([table.whole_rewards, earned[later] - earned, earned[much_later] - earned], axis=1)
    if len(rows) < 2 * (table.stretch[-1] + 1):
        # In a game of one move, nothing else can matter.
        return standardised(rewards)
    return standardised(
        np.hstack([rewards.astype(np.float32), table.after - table.before, table.after[later] - table.before])
    )


def _strength(causes: Array, outcomes: Array, is_even: bool = False) -> float:
    """How strongly any column of `causes` goes with any of `outcomes`. Above 1 is more than chance gives.

    The largest z score of a pair, over the largest that chance gives among so many pairs.

    `is_even` says that the causes vary about as much at every decision.
    """
    if not causes.size or not outcomes.size:
        return 0
    causes_squared = causes**2
    outcomes_squared = outcomes**2
    variance = causes_squared.T @ outcomes_squared
    if is_even:
        # A choice may miss all of a few rare rewards by luck, and then seems not to vary at them.
        variance = np.maximum(variance, np.outer(causes_squared.mean(axis=0), outcomes_squared.sum(axis=0)))
    scores = abs(causes.T @ outcomes) / np.sqrt(variance + 1e-12)
    return float(scores.max() / (np.sqrt(2 * np.log(scores.size + 1)) + 1.5))

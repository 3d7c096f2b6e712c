"""What kind of ending an episode had. `train` and `evaluate` both ask here."""

from __future__ import annotations

from typing import Any, NamedTuple

# Rarer rewards than this share of decisions are events, and not what a step usually gets.
RARE_SHARE = 0.02
# Rewards are 32-bit floats, so equal ones may differ by this share.
ROUNDING = 1e-6


class StepRewards(NamedTuple):
    """The low, median and high reward of the decisions that do not end an episode."""

    low: float = 0
    usual: float = 0
    high: float = 0


def step_rewards(on_the_way: Any) -> StepRewards:
    """The low, median and high of the rewards of decisions that ended no episode, or zeros if there are none."""
    # Hooks import this module before they can take a stop request, so that must be quick.
    import numpy as np

    if not len(on_the_way):
        return StepRewards()
    return StepRewards(*map(float, np.quantile(on_the_way, [RARE_SHARE, 0.5, 1 - RARE_SHARE])))


def ending_kind(last_reward: float, by_max_step: bool, steps: StepRewards) -> str:
    """How an episode ended: "max step", "reward", "penalty" or "plain".

    An ending is a reward or a penalty if it lies beyond 0, and well beyond what decisions on the way get.
    """
    if by_max_step:
        return "max step"
    # Each side has its own margin: large rewards on the way say nothing of penalties.
    least_margin = ROUNDING * abs(steps.usual)
    if last_reward > max(0, steps.high + max(2 * abs(steps.high - steps.usual), least_margin)):
        return "reward"
    if last_reward < min(0, steps.low - max(2 * abs(steps.low - steps.usual), least_margin)):
        return "penalty"
    return "plain"

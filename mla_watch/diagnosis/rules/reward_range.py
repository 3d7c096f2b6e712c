"""The rule on the size of rewards."""

import math

import numpy as np

from mla_watch.diagnosis.alerts import CLEAR, Finding, Outcome
from mla_watch.diagnosis.context import RuleContext
from mla_watch.diagnosis.curves import levels, window
from mla_watch.diagnosis.harm import is_harmed
from mla_watch.diagnosis.rule import Question, Rule, RuleState
from mla_watch.logs.metrics import Metric
from mla_watch.wording import number

# Dividing by less than this changes too little to cure anything.
LEAST_FACTOR = 3


@Rule(
    "reward-range",
    Question.RUNNING,
    needs=(Metric.REWARD, Metric.LENGTH),
    limits={"episode": 1, "decision": 1, "far": 20},
    fire_after=1,
    rank=25,
    strict_warns=True,
)
def reward_range(context: RuleContext, state: RuleState) -> Outcome:
    """Rewards are larger than Unity recommends.

    Unity's guidance is to keep the reward of each decision within -1 and 1. Larger rewards make large value
    losses, which can drown the policy's own updates.

    A note when the mean reward of an episode leaves that range (`episode`). Most runs that learn do this.
    A warning when the reward of a decision is `far` times the limit (`decision`), or three times while reward
    does not improve. From curves alone, that is `abs(reward) / (episode length + 1)`. ML-Agents only.

    Try: divide every reward in the agent's script by the factor that the warning gives.
    """
    rewards = context.curve(Metric.REWARD)
    if not context.follows_unity or not len(rewards):
        return None
    bound, (size, seen) = state.limits["decision"], _of_a_decision(context)
    factor = size / bound * (1.2 if state.is_warning else 1)
    if factor > state.limits["far"] or (factor > LEAST_FACTOR and is_harmed(context, state.is_warning)):
        return Finding(
            "warning",
            f"{seen} Unity recommends at most {number(bound)}.",
            "Large rewards can make training unstable. Divide every reward in your agent's script by "
            f"{number(_round_up(size / bound))}.",
            rank=None if factor > state.limits["far"] else 41,
        )
    recent, limit = rewards.values[-window(len(rewards)) :], state.limits["episode"]
    if abs(extreme := float(recent[abs(recent).argmax()])) <= limit:
        return CLEAR
    now = context.progress.now if context.progress_metric is Metric.REWARD else math.nan
    now = rewards.now if math.isnan(now) else now
    reached = f"is {number(now)}" if abs(now) > limit else f"lately reached {number(extreme)}"
    remark = (
        f"{seen} Many runs learn well so."
        if size > bound
        else "That is harmless while each decision earns between -1 and 1."
    )
    return Finding("note", f"Mean episode reward {reached}, outside [-{number(limit)}, {number(limit)}].", remark)


def _of_a_decision(context: RuleContext) -> tuple[float, str]:
    """The size of one decision's reward, and a sentence on it."""
    rewards, lengths = context.curve(Metric.REWARD), context.curve(Metric.LENGTH)
    if len(rewards) < 3 or not len(lengths):
        return 0, ""
    each = abs(rewards.values) / (np.interp(rewards.steps, lengths.steps, lengths.values).clip(0) + 1)
    # In the later half, as the user may have changed the rewards and resumed.
    size = float(levels(each[-max(3, len(each) // 2) :], window(len(each), 30)).max())
    return size, f"The mean reward of one decision has reached {number(size)}."


def _round_up(factor: float) -> float:
    power = 10.0 ** math.floor(math.log10(factor))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= factor * 0.999)

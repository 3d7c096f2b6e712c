"""The rule on the size of rewards."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mla_watch.measures.curves import levels, window
from mla_watch.model.finding import Finding
from mla_watch.model.logs.inspection import Inspection
from mla_watch.model.logs.metrics import Metric
from mla_watch.model.wording import number
from mla_watch.rules.advice.reward_edits import LEAST_FACTOR, THE_REWARDS, Edit, for_large_reward, round_up
from mla_watch.rules.context import RuleContext
from mla_watch.rules.recorded import RecordedPlay
from mla_watch.rules.rule import CLEAR, CheckResult, Question, Rule, RuleState
from mla_watch.rules.suspects import has_learned_nothing, suspect

# A rare reward does less harm, and many good games give 100. It is surely too large at this many times `far`.
RARE = 25
# An open warning stays until the reward is this many times under its limit.
HYSTERESIS = 1.2
# The size of a decision's reward is taken from at least this many summaries, in windows of one part in this many.
LEAST_SUMMARIES = 3
WINDOW_PARTS = 30


class DecisionReward(NamedTuple):
    """How large the reward of one decision is, and a sentence on how that is known."""

    usual: float
    largest: float
    seen: str


@Rule(
    "reward-range",
    Question.GAME,
    needs=(Metric.REWARD, Metric.LENGTH),
    limits={"episode": 1, "decision": 1, "far": 20},
    fire_after=1,
    strict_warns=True,
    uses_inspection=True,
)
def reward_range(context: RuleContext, state: RuleState) -> CheckResult:
    """Rewards are larger than Unity recommends.

    Unity's guidance is to keep the reward of each decision within -1 and 1. Larger rewards make large value
    losses, which can drown the policy's own updates.

    A note when the mean reward of an episode leaves that range (`episode`). Most runs that learn do this.
    A warning when the usual reward of a decision is `far` times the limit (`decision`), and a suspect at three times.
    From curves alone, that is `abs(reward) / (episode length + 1)`. Inspection also sees each single reward. A rare
    one does less harm: it is a suspect at `far` times the limit, and a warning at 25 times that. ML-Agents only.

    Try: where one reward alone is large, change that one as the warning says. Otherwise divide every reward in the
    agent's script by the factor that it gives.
    """
    if not context.follows_unity or not (len(context.curve(Metric.REWARD)) or context.inspection):
        return None
    result = _check_sizes(context, state)
    return replace(result, about=THE_REWARDS) if isinstance(result, Finding) else result


@reward_range.also
def range_in_recording(play: RecordedPlay, state: RuleState) -> Finding | None:
    """A recording has no progress to go by, so only its largest reward counts."""
    reward = _as_inspected(play.inspection)
    bound = state.limits["decision"]
    far = state.limits["far"] * bound
    if reward.largest <= far:
        return None
    return _too_large(reward, bound, edit=None, is_certain=reward.largest > RARE * far)


def _check_sizes(context: RuleContext, state: RuleState) -> CheckResult:
    """Judges the size of a run's rewards, for a decision and for an episode, by inspection or else by the curves."""
    inspection = context.inspection
    reward = _as_inspected(inspection) if inspection else _from_curves(context)
    bound = state.limits["decision"]
    far = state.limits["far"] * bound
    edit = None
    if inspection and reward.largest > LEAST_FACTOR * bound:
        edit = for_large_reward(context, inspection, bound)

    margin = HYSTERESIS if state.is_warning else 1
    if reward.usual * margin > far or reward.largest > RARE * far:
        return _too_large(reward, bound, edit, is_certain=True)
    is_suspect = reward.usual > LEAST_FACTOR * bound or reward.largest > far
    if is_suspect and has_learned_nothing(context, state):
        return replace(_too_large(reward, bound, edit, is_certain=False), is_quiet=False)
    if not len(context.curve(Metric.REWARD)):
        return None

    seen = _episodes_out_of_range(context, state.limits["episode"])
    if not seen:
        return _too_large(reward, bound, edit, is_certain=False) if is_suspect else CLEAR
    if reward.largest > bound:
        return Finding("note", seen, f"{reward.seen} Many runs learn well so.", case="harmless")
    return Finding("note", seen, "That is harmless while each decision earns between -1 and 1.", case="harmless")


def _episodes_out_of_range(context: RuleContext, limit: float) -> str | None:
    """A sentence on the mean reward of an episode, if that has lately been beyond the limit."""
    rewards = context.curve(Metric.REWARD)
    recent = rewards.values[-window(len(rewards)) :]
    extreme = float(recent[abs(recent).argmax()])
    if abs(extreme) <= limit:
        return None
    now = context.reward_now(rewards)
    reached = f"is {number(now)}" if abs(now) > limit else f"lately reached {number(extreme)}"
    return f"Mean episode reward {reached}, outside [-{number(limit)}, {number(limit)}]."


def _too_large(reward: DecisionReward, bound: float, edit: Edit | None, *, is_certain: bool) -> Finding:
    """The finding that rewards are too large: a warning if `is_certain`, and otherwise a suspect.

    With no `edit` of a single reward, the advice is to divide them all.
    """
    edit = edit or Edit(f"divide every reward in your agent's script by {number(round_up(reward.largest / bound))}")
    seen = f"{reward.seen} Unity recommends at most {number(bound)}."
    if is_certain:
        fix = f"Large rewards can make training unstable. {edit.sentence}"
        return Finding("warning", seen, fix, location=edit.location)
    return suspect(seen, f"That may do no harm. To find out, {edit.text}, and train again.", location=edit.location)


def _as_inspected(inspection: Inspection) -> DecisionReward:
    """The usual and the largest size of one decision's reward, as inspection measured them."""
    rewards = inspection.rewards
    extreme = max(rewards.low, rewards.high, key=abs)
    return DecisionReward(abs(rewards.usual), abs(extreme), f"One decision got a reward of {number(extreme)}.")


def _from_curves(context: RuleContext) -> DecisionReward:
    """The size of one decision's reward, estimated from mean episode reward and length.

    Curves give only a mean, which must stand for the largest too.
    """
    rewards = context.curve(Metric.REWARD)
    lengths = context.curve(Metric.LENGTH)
    if len(rewards) < LEAST_SUMMARIES or not len(lengths):
        return DecisionReward(0, 0, "")
    decisions = np.maximum(np.interp(rewards.steps, lengths.steps, lengths.values), 0) + 1
    per_decision = abs(rewards.values) / decisions
    # In the later half, as the user may have changed the rewards and resumed.
    later = per_decision[-max(LEAST_SUMMARIES, len(per_decision) // 2) :]
    size = float(levels(later, window(len(per_decision), WINDOW_PARTS)).max())
    return DecisionReward(size, size, f"The mean reward of one decision has reached {number(size)}.")

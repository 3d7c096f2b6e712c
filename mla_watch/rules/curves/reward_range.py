"""The rule on the size of rewards."""

from dataclasses import replace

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

from .lessons import reward_now

# A rare reward does less harm, and many good games give 100. It is surely too large at this many times `far`.
RARE = 25
# An open warning stays until the reward is this many times under its limit.
HYSTERESIS = 1.2
# The size of a decision's reward is taken from at least this many summaries.
LEAST_SUMMARIES = 3
LIMITS = {"episode": 1, "decision": 1, "far": 20}


@Rule(
    "reward-range",
    Question.GAME,
    needs=(Metric.REWARD, Metric.LENGTH),
    limits=LIMITS,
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
    outcome = _judge(context, state)
    return replace(outcome, about=THE_REWARDS) if isinstance(outcome, Finding) else outcome


def _judge(context: RuleContext, state: RuleState) -> CheckResult:
    rewards, inspection = context.curve(Metric.REWARD), context.inspection
    if not context.follows_unity or not (len(rewards) or inspection):
        return None
    bound, far, (usual, seen) = state.limits["decision"], state.limits["far"], _of_a_decision(context)
    size = usual
    if inspection:
        usual, (size, seen) = abs(inspection.rewards.usual), _largest(inspection)
    edit = for_large_reward(context, inspection, bound) if inspection and size > LEAST_FACTOR * bound else None
    if usual * (HYSTERESIS if state.is_warning else 1) > far * bound or size > RARE * far * bound:
        return _too_large(seen, size, bound, is_certain=True, edit=edit)
    is_suspect = usual > LEAST_FACTOR * bound or size > far * bound
    if is_suspect and has_learned_nothing(context, state):
        return replace(_too_large(seen, size, bound, is_certain=False, edit=edit), is_quiet=False)
    if not len(rewards):
        return None
    recent, limit = rewards.values[-window(len(rewards)) :], state.limits["episode"]
    if abs(extreme := float(recent[abs(recent).argmax()])) <= limit:
        return _too_large(seen, size, bound, is_certain=False, edit=edit) if is_suspect else CLEAR
    now = reward_now(context, rewards)
    reached = f"is {number(now)}" if abs(now) > limit else f"lately reached {number(extreme)}"
    remark = (
        f"{seen} Many runs learn well so."
        if size > bound
        else "That is harmless while each decision earns between -1 and 1."
    )
    seen = f"Mean episode reward {reached}, outside [-{number(limit)}, {number(limit)}]."
    return Finding("note", seen, remark, case="harmless")


def size_finding(inspection: Inspection) -> Finding | None:
    """For a recording, which has no progress to go by."""
    size, seen = _largest(inspection)
    return _too_large(seen, size, 1, size > RARE * LIMITS["far"]) if size > LIMITS["far"] else None


def _too_large(seen: str, size: float, bound: float, is_certain: bool, edit: Edit | None = None) -> Finding:
    edit = edit or Edit(f"divide every reward in your agent's script by {number(round_up(size / bound))}", None)
    seen = f"{seen} Unity recommends at most {number(bound)}."
    if is_certain:
        fix = f"Large rewards can make training unstable. {edit.sentence}"
        return Finding("warning", seen, fix, location=edit.location)
    return suspect(seen, f"That may do no harm. To find out, {edit.text}, and train again.", location=edit.location)


def _largest(inspection: Inspection) -> tuple[float, str]:
    extreme = max(inspection.rewards.low, inspection.rewards.high, key=abs)
    return abs(extreme), f"One decision got a reward of {number(extreme)}."


def _of_a_decision(context: RuleContext) -> tuple[float, str]:
    """The size of one decision's reward, and a sentence on it."""
    rewards, lengths = context.curve(Metric.REWARD), context.curve(Metric.LENGTH)
    if len(rewards) < LEAST_SUMMARIES or not len(lengths):
        return 0, ""
    each = abs(rewards.values) / (np.interp(rewards.steps, lengths.steps, lengths.values).clip(0) + 1)
    # In the later half, as the user may have changed the rewards and resumed.
    size = float(levels(each[-max(LEAST_SUMMARIES, len(each) // 2) :], window(len(each), 30)).max())
    return size, f"The mean reward of one decision has reached {number(size)}."


@reward_range.also
def range_in_recording(play: RecordedPlay) -> CheckResult:
    return size_finding(play.inspection)

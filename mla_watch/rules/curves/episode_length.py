"""The rule on episode length, which means something only once the goal is known."""

from mla_watch.measures.progress import Progress, Trend
from mla_watch.model.finding import Finding
from mla_watch.model.logs.metrics import Metric
from mla_watch.rules.context import RuleContext
from mla_watch.rules.descriptions.curves import describe_length
from mla_watch.rules.rule import CLEAR, CheckResult, Question, Rule, RuleState

# Reward is earned by the step if what a step earns has stayed within this ratio.
SAME_RATIO = 2
# It is on its way back once it has undone this share of its move the wrong way.
COMING_BACK = 0.3


@Rule("episode-length", Question.LENGTH, needs=(Metric.LENGTH, Metric.LESSON), limits={"change": 0.2}, fire_after=3)
def episode_length(context: RuleContext, state: RuleState) -> CheckResult:
    """Episode length does not move towards the goal.

    With `--goal reach` episodes should get shorter, and with `--goal survive` longer. A note when they have not,
    after the same wait as `reward-flat`. A warning when they have moved the wrong way by `change` of their starting
    length, and are not on their way back. An agent that learns not to fail also takes longer, so that is a note.
    Silent with no goal.

    Try: look at what is rewarded. A reward on each step favours lingering, and a penalty favours ending early.
    """
    goal = context.watch_config.goal
    if not goal:
        return CLEAR
    towards, against = context.length_trends()
    if towards.trend is Trend.EARLY or not (state.alert or context.had_fair_share(context.lesson_lengths)):
        return None
    if towards.improved:
        return CLEAR

    seen = f"Episode length {describe_length(context, towards, against)}, and the goal is to {goal}."
    if not _has_gone_the_wrong_way(against, state.limits["change"]):
        return Finding("note", seen, "Reward shows better whether the agent learns.")
    if goal == "survive":
        fix = "Ending early may be rewarded. Make each step alive worth more than 0, and penalise dying."
    elif not context.progress.improved:
        fix = "The agent may be avoiding failure without finding the goal. Add rewards on the way."
    elif _is_earned_by_the_step(context.progress, against):
        fix = "Reward grew in step with length, so lingering is rewarded. Remove rewards that come every step."
    else:
        return Finding("note", seen, "Reward rose too, so the agent may only have stopped failing early.")
    return Finding("warning", seen, fix)


def _has_gone_the_wrong_way(against: Progress, least_change: float) -> bool:
    """Whether episode length has moved away from the goal by over `least_change`, and is not coming back."""
    is_coming_back = against.peak - against.now > COMING_BACK * (against.peak - against.start)
    is_slight = abs(abs(against.now) - abs(against.start)) <= least_change * abs(against.start)
    return against.improved and not is_coming_back and not is_slight


def _is_earned_by_the_step(reward: Progress, length: Progress) -> bool:
    """Whether reward has kept in proportion to episode length, so that a step earns about what it did."""
    if reward.start <= 0:
        return False
    step_reward_now = reward.now / (abs(length.now) + 1)
    step_reward_at_first = reward.start / (abs(length.start) + 1)
    return 1 / SAME_RATIO < step_reward_now / step_reward_at_first < SAME_RATIO

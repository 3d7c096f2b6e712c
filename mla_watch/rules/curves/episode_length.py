"""The rule on episode length, which means something only once the goal is known."""

from mla_watch.measures.curves import Curve
from mla_watch.measures.progress import Progress, Trend, measure
from mla_watch.model.finding import Finding
from mla_watch.model.logs.metrics import Metric
from mla_watch.model.wording import number
from mla_watch.rules.context import RuleContext
from mla_watch.rules.rule import CLEAR, CheckResult, Question, Rule, RuleState

# Reward is earned by the step if what a step earns has stayed within this ratio.
SAME_RATIO = 2
# It is on its way back once it has undone this share of its move the wrong way.
COMING_BACK = 0.3


def length_trends(context: RuleContext) -> tuple[Progress, Progress]:
    """Episode length in this lesson, measured towards the goal and against it."""
    lengths, sign = _lengths(context), 1 if context.watch_config.goal == "survive" else -1
    overlapping = context.history.framework.points_overlap
    towards, against = (measure(Curve(lengths.steps, way * lengths.values), 0, overlapping) for way in (sign, -sign))
    return towards, against


def describe_length(context: RuleContext, towards: Progress, against: Progress) -> str:
    shown = against if against.improved and not towards.ever_improved else towards
    turned = f" to {number(abs(shown.peak))} and back" if shown.ever_improved and shown.is_below_peak else ""
    step = context.resume_between(_lengths(context), abs(shown.start), abs(shown.now)) if shown.improved else None
    at_resume = f", at the resume at step {step:,}" if step else ""
    return f"went from {number(abs(shown.start))}{turned} to {number(abs(shown.now))}{at_resume}"


@Rule("episode-length", Question.LENGTH, (Metric.LENGTH, Metric.LESSON), {"change": 0.2}, fire_after=3)
def episode_length(context: RuleContext, state: RuleState) -> CheckResult:
    """Episode length does not move towards the goal.

    With `--goal reach` episodes should get shorter, and with `--goal survive` longer. A note when they have not,
    after the same wait as `reward-flat`. A warning when they have moved the wrong way by `change` of their starting
    length, and are not on their way back. An agent that learns not to fail also takes longer, so that is a note.
    Silent with no goal.

    Try: look at what is rewarded. A reward on each step favours lingering, and a penalty favours ending early.
    """
    if not (goal := context.watch_config.goal):
        return CLEAR
    towards, against = length_trends(context)
    if towards.trend is Trend.EARLY or not (state.alert or context.had_fair_share(_lengths(context))):
        return None
    if towards.improved:
        return CLEAR
    start, now = abs(against.start), abs(against.now)
    seen = f"Episode length {describe_length(context, towards, against)}, and the goal is to {goal}."
    coming_back = against.peak - against.now > COMING_BACK * (against.peak - against.start)
    if not against.improved or coming_back or abs(now - start) <= state.limits["change"] * start:
        return Finding("note", seen, "Reward shows better whether the agent learns.")
    if goal == "survive":
        return Finding(
            "warning", seen, "Ending early may be rewarded. Make each step alive worth more than 0, and penalise dying."
        )
    reward = context.progress
    if not reward.improved:
        return Finding(
            "warning", seen, "The agent may be avoiding failure without finding the goal. Add rewards on the way."
        )
    if reward.start > 0 and 1 / SAME_RATIO < (reward.now / (now + 1)) / (reward.start / (start + 1)) < SAME_RATIO:
        remedy = "Reward grew in step with length, so lingering is rewarded. Remove rewards that come every step."
        return Finding("warning", seen, remedy)
    return Finding("note", seen, "Reward rose too, so the agent may only have stopped failing early.")


def _lengths(context: RuleContext) -> Curve:
    return context.fair_curve(Metric.LENGTH).since(context.lesson_start)

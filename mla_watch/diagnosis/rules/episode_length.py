"""The rule on episode length, which means something only once the goal is known."""

from mla_watch.diagnosis.alerts import CLEAR, Finding, Outcome
from mla_watch.diagnosis.context import RuleContext
from mla_watch.diagnosis.curves import Curve
from mla_watch.diagnosis.progress import Progress, Trend, measure
from mla_watch.diagnosis.rule import Question, Rule, RuleState
from mla_watch.logs.metrics import Metric
from mla_watch.wording import number


def length_trends(context: RuleContext) -> tuple[Progress, Progress]:
    """Episode length in this lesson, measured towards the goal and against it."""
    lengths = context.without_opening_bias(context.curve(Metric.LENGTH)).since(context.lesson_start)
    sign = 1 if context.watch_config.goal == "survive" else -1
    overlapping = context.history.framework.points_overlap
    towards, against = (measure(Curve(lengths.steps, way * lengths.values), 0, overlapping) for way in (sign, -sign))
    return towards, against


@Rule("episode-length", Question.LENGTH, (Metric.LENGTH, Metric.LESSON), {"change": 0.2}, fire_after=3, rank=42)
def episode_length(context: RuleContext, state: RuleState) -> Outcome:
    """Episode length moves against the goal.

    With `--goal reach` episodes should get shorter, and with `--goal survive` longer. It fires when they have
    moved the wrong way by `change` of their starting length, after a fair share of the budget, and are not on
    their way back. Silent with no goal.

    Try: look at what the reward pays for. A reward each step pays for lingering, and a penalty for ending early.
    """
    if not (goal := context.watch_config.goal):
        return None
    _, against = length_trends(context)
    if against.trend is Trend.EARLY:
        return None
    start, now = abs(against.start), abs(against.now)
    # An agent often learns not to fail, which takes longer, before it learns to hurry.
    coming_back = against.peak - against.now > 0.3 * (against.peak - against.start)
    if not against.improved or coming_back or abs(now - start) <= state.limits["change"] * start:
        return CLEAR
    if not context.had_fair_share(context.curve(Metric.LENGTH).since(context.lesson_start)):
        return None
    if goal == "reach":
        remedy = "The reward may pay for lingering. Remove rewards that come every step, and add a small time penalty."
    else:
        remedy = "The reward may pay for ending early. Make each step alive worth more than 0, and penalise dying."
    way = "longer" if goal == "reach" else "shorter"
    return Finding(
        "warning",
        f"Episodes got {way}, from {number(start)} to {number(now)}, and the goal is to {goal}.",
        remedy,
    )

"""Notes on the curves that say less: the other losses, the value estimate and the learning rate."""

import numpy as np

from mla_watch.measures.curves import LEAST_CLIMB, Climb, Curve, levels, noise, steady_climb, window
from mla_watch.measures.progress import Trend
from mla_watch.model.finding import Finding
from mla_watch.model.logs.metrics import Metric
from mla_watch.model.wording import number
from mla_watch.rules.advice import settings as advice
from mla_watch.rules.context import RuleContext
from mla_watch.rules.goal import has_rate, is_hardly_reached
from mla_watch.rules.rule import CLEAR, PROGRESS, CheckResult, Question, Rule, RuleState

# An estimate within this share of its noise of its lowest level is still there.
AT_ITS_LOWEST = 0.5
# A jump of the learning rate is news for this many summaries, or for a tenth of the run.
RECENT_RATES = 4


@Rule(
    "policy-loss",
    Question.LOSSES,
    needs=(Metric.POLICY_LOSS,),
    limits={"climb": 1.5},
    fire_after=3,
    only_notes=True,
    strict_warns=True,
)
def policy_loss(context: RuleContext, state: RuleState) -> CheckResult:
    """The size of the policy loss trends up.

    It shows how much each update changes the policy. It swings from summary to summary, and should stay
    level or shrink. A note when it has climbed steadily to `climb` times its low. Silent for SAC, whose
    policy loss mirrors the value estimate.
    """
    if advice.is_sac(context):
        return None
    loss = context.curve(Metric.POLICY_LOSS)
    if not context.had_fair_share(loss):
        return None
    climb = _too_steep_a_climb(Curve(loss.steps, abs(loss.values)), state)
    if not climb:
        return CLEAR
    fix = f"Updates are getting larger. If reward turns unsteady, {advice.lower_rate(context)}."
    return Finding("note", f"{_keeps_climbing('Policy loss', climb)}.", fix)


@Rule(
    "total-loss",
    Question.LOSSES,
    needs=(Metric.TOTAL_LOSS, *PROGRESS),
    limits={"climb": 2},
    fire_after=3,
    only_notes=True,
    strict_warns=True,
)
def total_loss(context: RuleContext, state: RuleState) -> CheckResult:
    """The total loss trends up, and rising reward does not explain it.

    The value loss is most of it, so it may rise while reward does. A note when it has climbed steadily to
    `climb` times its low while reward was not rising. ML-Agents logs no total.
    """
    progress = context.progress
    if progress.trend is Trend.RISING:
        return CLEAR
    loss = context.curve(Metric.TOTAL_LOSS).since(progress.level_since or 0)
    if not context.had_fair_share(loss):
        return None
    climb = _too_steep_a_climb(loss, state)
    if not climb:
        return CLEAR
    fix = f"Training may be diverging. {advice.lower_rate(context).sentence}"
    return Finding("note", f"{_keeps_climbing('The total loss', climb)}.", fix)


def _too_steep_a_climb(curve: Curve, state: RuleState) -> Climb | None:
    """The curve's steady climb, if it has one by more than the rule's `climb` factor."""
    climb = steady_climb(curve)
    return climb if climb and climb.factor > state.limits["climb"] else None


def _keeps_climbing(name: str, climb: Climb) -> str:
    """A sentence with no full stop, such as "Policy loss keeps climbing, from 0.1 to 0.4"."""
    return f"{name} keeps climbing, from {number(climb.low)} to {number(climb.high)}"


@Rule(
    "value-estimate",
    Question.LOSSES,
    needs=(Metric.VALUE_ESTIMATE, *PROGRESS),
    limits={"climb": 2},
    fire_after=3,
    only_notes=True,
    strict_warns=True,
)
def value_estimate(context: RuleContext, state: RuleState) -> CheckResult:
    """The value estimate does not rise and settle with reward.

    It is the reward that the agent expects from here on, so it should follow the real one. A note when
    reward has improved and the estimate is still at its lowest, or when reward is level and the estimate has
    climbed steadily to `climb` times what it was.
    """
    estimate = context.curve(Metric.VALUE_ESTIMATE).since(context.lesson_start)
    if context.progress_metric is Metric.ELO or len(estimate) < LEAST_CLIMB or not context.had_fair_share(estimate):
        return CLEAR
    progress = context.progress
    if not progress.improved or progress.is_below_peak:
        return CLEAR
    lowest = float(levels(estimate.values, window(len(estimate))).min())
    # SAC's estimate includes its entropy bonus, which shrinks as it learns.
    if estimate.now <= lowest + AT_ITS_LOWEST * noise(estimate.values) and not advice.is_sac(context):
        return Finding(
            "note",
            f"Reward rose to {number(progress.now)}, but the value estimate is at its lowest, {number(estimate.now)}.",
            "It may only lag. Otherwise the reward comes too late for `gamma`, or from longer episodes alone.",
        )
    climb = _too_steep_a_climb(estimate.since(progress.level_since), state) if progress.level_since else None
    if climb:
        return Finding(
            "note",
            f"{_keeps_climbing('The value estimate', climb)}, while reward is level.",
            f"It may be catching up, or overestimating. If reward falls, {advice.lower_rate(context)}.",
        )
    return CLEAR


@Rule(
    "learning-rate",
    Question.LOSSES,
    needs=(Metric.LEARNING_RATE, *PROGRESS),
    limits={"spent": 0.06, "jump": 1.5},
    fire_after=1,
    only_notes=True,
)
def learning_rate(context: RuleContext, state: RuleState) -> CheckResult:
    """The learning rate is spent, or jumped.

    A linear schedule reaches 0 at `max_steps`. A note when it is under `spent` of its start while reward is
    still rising. Also a note when it grows `jump` times from one summary to the next, as it does on a
    resume with a higher `max_steps`. That can undo what was learned.
    """
    rate = context.curve(Metric.LEARNING_RATE)
    if len(rate) < 2:
        return None
    recent = rate.values[-window(len(rate), least=RECENT_RATES) :]
    # A warm-up grows from the start. A jump follows a rate that was held or lowered.
    jumps = np.flatnonzero(recent[1:] > state.limits["jump"] * recent[:-1])
    was_resumed = len(context.history.launch_starts) > 1
    if len(jumps) and was_resumed:
        before, after = recent[jumps[-1] : jumps[-1] + 2]
        return Finding(
            "note",
            f"The learning rate jumped from {number(before)} to {number(after)} on a resume.",
            f"If reward falls now, go back and {advice.lower_rate(context)}.",
        )
    highest = float(rate.values.max())
    now = float(rate.values[-1])
    if now >= state.limits["spent"] * highest:
        return CLEAR
    if context.progress.trend is not Trend.RISING or context.progress.is_below_peak:
        return CLEAR
    # More steps help neither an agent that does its task, nor one that gains reward without it.
    if has_rate(context) and (context.success.levels.is_high or is_hardly_reached(context)):
        return CLEAR
    return Finding(
        "note",
        f"The learning rate is spent ({number(now)}, from {number(highest)}) while reward is still rising.",
        f"There may be more to learn. In the next run, {advice.longer_budget(context)}.",
    )

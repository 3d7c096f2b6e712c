"""Rules on the value loss: how badly the agent predicts its own future reward."""

import math

import numpy as np

from mla_watch.measures.curves import Curve, Values, level, levels, steady_climb, window
from mla_watch.measures.progress import LEAST_POINTS, SURE_GAIN, Trend, measure
from mla_watch.measures.shapes import LossShape
from mla_watch.model.finding import Finding, Severity
from mla_watch.model.logs.metrics import Metric
from mla_watch.model.wording import number
from mla_watch.rules.advice import settings as advice
from mla_watch.rules.context import RuleContext
from mla_watch.rules.rule import CLEAR, PROGRESS, CheckResult, Question, Rule, RuleState

# A rise this large needs more than rising reward to explain it.
RUNAWAY = 100
# On a plateau, each quarter of a climb must be this many times the one before to be more than luck in the rewards.
PLATEAU_RISE = 1.2
# A jump needs this many losses in all, and this many before it, to have a usual level.
LEAST_LOSSES, LEAST_BEFORE = 6, 3
# A jump is looked for in the latest part of this many, and in at least this many losses.
JUMP_PARTS, JUMP_POINTS = 32, 4
# Once it has fired, the usual level is from this many losses, as the jump itself is among the last of them.
BEFORE_THE_ALERT = 9
# A jump is this many times anything held before. It is over once it is this many times under its limit.
ORDER_OF_MAGNITUDE = 10
# A jump lasts when this share of the latest losses are that high.
LASTING = 0.5
# A natural error is this many times what reward has just gained, or this share of the reward itself.
OF_THE_GAIN, OF_THE_REWARD = 2, 0.2


def describe_loss(shape: LossShape) -> str:
    now, low, peak = number(shape.now), number(shape.low), number(shape.peak)
    return {
        "rising": f"is rising, from {low} to {now}",
        "rising again": f"is rising again, from {low} to {now}",
        "peaked": f"rose from {low} to {now}, and stays there",
        "falling": f"is falling, from {peak} to {now}",
        "settled": f"fell from {peak}, and has settled at {now}",
        "flat": f"is steady at {now}",
    }[shape.phase]


@Rule(
    "value-loss-shape",
    Question.LOSSES,
    needs=(Metric.VALUE_LOSS, *PROGRESS),
    limits={"climb": 4},
    fire_after=3,
    strict_warns=True,
)
def value_loss_shape(context: RuleContext, state: RuleState) -> CheckResult:
    """Value loss rises, or stays up, and rising reward does not explain it.

    The textbook shape rises while reward rises, because there is more to predict, and falls once reward is
    stable. The panel always shows the phase: rising, peaked, falling, settled, rising again or flat.

    A note when it is rising or at its peak while reward is not rising. That is common where luck decides part of
    the reward. A warning while it climbs steadily to `climb` times its low after reward has levelled off.

    Try: look for randomness in the rewards that the agent cannot observe, then lower the learning rate.
    """
    progress, loss = context.progress, context.curve(Metric.VALUE_LOSS)
    if not (shape := context.loss_shape):
        return None
    if not shape.is_up:
        return CLEAR
    seen = f"Value loss {describe_loss(shape)}"
    is_runaway = shape.now > RUNAWAY * shape.low * max(1, _reward_growth(context, shape.low_step + 1) ** 2)
    # A loss is a squared error, so one under the square of what reward has gained is in scale.
    is_runaway &= progress.trend is not Trend.RISING or shape.now > (progress.now - progress.start) ** 2
    if progress.trend in (Trend.RISING, Trend.EARLY) and not (is_runaway and shape.direction == "rising"):
        return CLEAR
    if progress.level_since is not None and context.progress_metric is not Metric.ELO:
        plateau = loss.since(progress.level_since)
        seen += f", although reward levelled off at {number(progress.now)} around step {progress.level_since:,}"
        climb = steady_climb(plateau, PLATEAU_RISE) if shape.direction == "rising" else None
        if climb and climb.factor > state.limits["climb"] * max(1, _reward_growth(context, climb.step) ** 2):
            lower = advice.lower_rate(context)
            cause = "The reward may hold growing noise that the agent cannot observe, or training may diverge."
            return Finding("warning", f"{seen}.", f"{cause} Check the rewards, then {lower}.", lower.changes)
        is_due = len(plateau) >= max(LEAST_POINTS, len(loss) / 2)
    else:
        is_due = context.had_fair_share(loss) and not progress.improved
    if not (is_due or is_runaway or state.alert or context.is_over):
        return None
    return Finding(
        "note", f"{seen}.", "Part of the reward may be luck, or depend on something that the agent cannot observe."
    )


@Rule(
    "value-loss-spike",
    Question.LOSSES,
    needs=(Metric.VALUE_LOSS, Metric.REWARD),
    limits={"jump": 100},
    fire_after=1,
    check_often=True,
)
def value_loss_spike(context: RuleContext, state: RuleState) -> CheckResult:
    """Value loss jumps by orders of magnitude, and growing reward does not explain it.

    It fires when the loss reaches `jump` times its recent level, and ten times anything that it held before.
    The loss is a square, so reward that grew tenfold explains a jump of a hundred. A note for one summary,
    a warning when it lasts. It resolves when the loss is back down, or reward goes on to a new high.

    Try: look for a bug that gives a huge reward or observation, then lower the learning rate.
    """
    loss = context.curve(Metric.VALUE_LOSS)
    if len(loss) < LEAST_LOSSES:
        return None
    size, limit = window(len(loss), JUMP_PARTS, JUMP_POINTS), state.limits["jump"]
    if (alert := state.alert) and alert.is_warning:
        before, after = loss.before(alert.fired_step), loss.since(alert.fired_step).values
        usual = level(before.values[-window(len(before), least=BEFORE_THE_ALERT) :]) if len(before) else 0
        moved_on = (
            measure(context.progress_curve.since(alert.fired_step)).gain > SURE_GAIN and context.progress.improved
        )
        if moved_on or (len(after) and level(after[-size:]) < limit / ORDER_OF_MAGNITUDE * usual):
            return CLEAR
        return _jump(context, "warning", usual, loss.since(before.steps[-min(size, len(before))]))
    since = int(loss.steps[-size])
    before, latest = loss.before(since), loss.since(since)
    if len(before) < LEAST_BEFORE:
        return None
    usual, after = level(before.values[-window(len(before), least=LEAST_POINTS) :]), latest.values
    if after.max() <= limit * usual or usual <= 0:
        return CLEAR
    # An earlier explosion is no excuse for a second.
    first = min((each.fired_step for each in state.alerts if each.is_warning), default=None)
    calm = before.values if first is None else loss.before(first).values[:-size]
    highest = float(levels(calm, 2).max()) if len(calm) > 1 else 0
    jumped = int(latest.steps[(after > limit * usual).argmax()])
    expected = max(limit * usual, ORDER_OF_MAGNITUDE * highest) * max(1, _reward_growth(context, jumped) ** 2)
    unexplained = after > max(expected, _surprise(context, jumped) ** 2)
    if not unexplained.any():
        return CLEAR
    lasts = unexplained[-2:].all() or unexplained.mean() >= LASTING
    return _jump(context, "warning" if lasts else "note", usual, latest)


def _jump(context: RuleContext, severity: Severity, usual: float, since: Curve) -> Finding:
    highest, loss = float(since.values.max()), context.curve(Metric.VALUE_LOSS)
    seen = f"Value loss jumped from about {number(usual)} to {number(highest)}."
    logs = Curve(loss.steps, np.log(abs(loss.values).clip(1e-30)))
    step = context.resume_between(logs, math.log(max(usual, 1e-30)), math.log(max(highest, 1e-30)))
    if step and step >= since.steps[0]:
        return Finding(
            severity, seen, f"That was at the resume at step {step:,}. Check what changed in the game or the config."
        )
    lower = advice.lower_rate(context)
    cause = "The game may have given a huge reward or observation, or an update diverged."
    changes = lower.changes if severity == "warning" else ()
    return Finding(severity, seen, f"{cause} Look for a bug that makes such values, then {lower}.", changes)


def _around(context: RuleContext, step: int) -> tuple[Values, Values] | None:
    """Rewards shortly before `step`, and the latest ones since."""
    rewards = context.curve(Metric.REWARD)
    size = window(len(rewards), least=LEAST_POINTS)
    before, after = rewards.before(step).values[-size:], rewards.since(step).values[-size:]
    return (before, after) if len(before) and len(after) else None


def _reward_growth(context: RuleContext, step: int) -> float:
    """How many times larger reward has become, in either direction."""
    if not (sides := _around(context, step)):
        return 1
    old, new = (level(abs(side)) for side in sides)
    # Capped, so that its square cannot overflow.
    return min(new / old, 1e100) if old > 0 else (1 if new == 0 else 1e100)


def _surprise(context: RuleContext, step: int) -> float:
    """An error that is only natural, as when an agent that always failed begins to succeed."""
    if not (sides := _around(context, step)):
        return 0
    old = level(sides[0])
    return min(1e100, max(OF_THE_GAIN * (float(sides[1][-2:].min()) - old), OF_THE_REWARD * abs(old)))

"""Rules on the value loss: how badly the agent predicts its own future reward."""

import math

import numpy as np

from mla_watch.measures.curves import Curve, Values, level, levels, steady_climb, window
from mla_watch.measures.progress import LEAST_POINTS, SURE_GAIN, Trend, measure
from mla_watch.measures.shapes import LossShape
from mla_watch.model.finding import Finding
from mla_watch.model.logs.metrics import Metric
from mla_watch.model.severity import Severity
from mla_watch.model.wording import number
from mla_watch.rules.advice import settings as advice
from mla_watch.rules.context import RuleContext
from mla_watch.rules.descriptions.curves import describe_loss
from mla_watch.rules.rule import CLEAR, PROGRESS, CheckResult, Question, Rule, RuleState

# A rise this large needs more than rising reward to explain it.
RUNAWAY = 100
# On a plateau, each quarter of a climb must be this many times the one before to be more than luck in the rewards.
PLATEAU_RISE = 1.2
# A jump needs this many losses in all, and this many before it, to have a usual level.
LEAST_LOSSES = 6
LEAST_BEFORE = 3
# A jump is looked for in the latest part of this many, and in at least this many losses.
JUMP_PARTS = 32
JUMP_POINTS = 4
# Once it has fired, the usual level is from this many losses, as the jump itself is among the last of them.
BEFORE_THE_ALERT = 9
# A jump is this many times anything held before. It is over once it is this many times under its limit.
ORDER_OF_MAGNITUDE = 10
# A jump lasts when this share of the latest losses are that high.
LASTING = 0.5
# A natural error is this many times what reward has just gained, or this share of the reward itself.
OF_THE_GAIN = 2
OF_THE_REWARD = 0.2
# The square of this does not overflow, and the logarithm of that is finite.
HUGE = 1e100
TINY = 1e-30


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
    shape = context.loss_shape
    if not shape:
        return None
    if not shape.is_up:
        return CLEAR
    progress = context.progress
    is_runaway = _is_runaway(context, shape)
    if progress.trend in (Trend.RISING, Trend.EARLY) and not (is_runaway and shape.direction == "rising"):
        return CLEAR

    loss = context.curve(Metric.VALUE_LOSS)
    seen = f"Value loss {describe_loss(shape)}"
    if progress.level_since is not None and context.progress_metric is not Metric.ELO:
        plateau = loss.since(progress.level_since)
        seen += f", although reward levelled off at {number(progress.now)} around step {progress.level_since:,}"
        climb = steady_climb(plateau, PLATEAU_RISE) if shape.direction == "rising" else None
        if climb and climb.factor > state.limits["climb"] * _growth_explained(context, climb.step):
            lower = advice.lower_rate(context)
            cause = "The reward may hold growing noise that the agent cannot observe, or training may diverge."
            return Finding("warning", f"{seen}.", f"{cause} Check the rewards, then {lower}.", lower.changes)
        is_due = len(plateau) >= max(LEAST_POINTS, len(loss) / 2)
    else:
        is_due = context.had_fair_share(loss) and not progress.improved
    if not (is_due or is_runaway or state.alert or context.is_over):
        return None
    fix = "Part of the reward may be luck, or depend on something that the agent cannot observe."
    return Finding("note", f"{seen}.", fix)


def _is_runaway(context: RuleContext, shape: LossShape) -> bool:
    """Whether the loss has grown far beyond anything that the reward explains."""
    progress = context.progress
    # A loss is a squared error, so one under the square of what reward has gained is in scale.
    if progress.trend is Trend.RISING and shape.now <= (progress.now - progress.start) ** 2:
        return False
    return shape.now > RUNAWAY * shape.low * _growth_explained(context, shape.low_step + 1)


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
    latest_count = window(len(loss), JUMP_PARTS, JUMP_POINTS)
    alert = state.alert
    if alert and alert.is_warning:
        return _follow_jump(context, state, alert.fired_step, latest_count)
    return _look_for_jump(context, state, latest_count)


def _follow_jump(context: RuleContext, state: RuleState, fired_step: int, latest_count: int) -> CheckResult:
    """Keeps an open warning up to date, until the loss is back down or reward has gone on to a new high."""
    loss = context.curve(Metric.VALUE_LOSS)
    before = loss.before(fired_step)
    after = loss.since(fired_step).values
    usual = level(before.values[-window(len(before), least=BEFORE_THE_ALERT) :]) if len(before) else 0
    has_moved_on = measure(context.progress_curve.since(fired_step)).gain > SURE_GAIN and context.progress.improved
    is_back_down = len(after) > 0 and level(after[-latest_count:]) < state.limits["jump"] / ORDER_OF_MAGNITUDE * usual
    if has_moved_on or is_back_down:
        return CLEAR
    return _jump(context, "warning", usual, loss.since(before.steps[-min(latest_count, len(before))]))


def _look_for_jump(context: RuleContext, state: RuleState, latest_count: int) -> CheckResult:
    """Judges whether the latest value losses have jumped beyond what reward explains, while no warning is open."""
    loss = context.curve(Metric.VALUE_LOSS)
    first_of_latest = int(loss.steps[-latest_count])
    before = loss.before(first_of_latest)
    latest = loss.since(first_of_latest)
    if len(before) < LEAST_BEFORE:
        return None
    usual = level(before.values[-window(len(before), least=LEAST_POINTS) :])
    limit = state.limits["jump"] * usual
    if latest.values.max() <= limit or usual <= 0:
        return CLEAR

    # An earlier explosion is no excuse for a second.
    first_warned = min((alert.fired_step for alert in state.alerts if alert.is_warning), default=None)
    calm = before.values if first_warned is None else loss.before(first_warned).values[:-latest_count]
    highest_held = float(levels(calm, 2).max()) if len(calm) > 1 else 0
    jump_step = int(latest.steps[(latest.values > limit).argmax()])
    expected = max(limit, ORDER_OF_MAGNITUDE * highest_held) * _growth_explained(context, jump_step)
    unexplained = latest.values > max(expected, _natural_error(context, jump_step) ** 2)
    if not unexplained.any():
        return CLEAR
    lasts = unexplained[-2:].all() or unexplained.mean() >= LASTING
    return _jump(context, "warning" if lasts else "note", usual, latest)


def _jump(context: RuleContext, severity: Severity, usual: float, latest: Curve) -> Finding:
    """The finding on a jump from `usual` to the highest of the `latest` losses."""
    highest = float(latest.values.max())
    seen = f"Value loss jumped from about {number(usual)} to {number(highest)}."
    loss = context.curve(Metric.VALUE_LOSS)
    log_loss = Curve(loss.steps, np.log(abs(loss.values).clip(TINY)))
    resume_step = context.resume_between(log_loss, math.log(max(usual, TINY)), math.log(max(highest, TINY)))
    if resume_step and resume_step >= latest.steps[0]:
        fix = f"That was at the resume at step {resume_step:,}. Check what changed in the game or the config."
        return Finding(severity, seen, fix)
    lower = advice.lower_rate(context)
    cause = "The game may have given a huge reward or observation, or an update diverged."
    changes = lower.changes if severity == "warning" else ()
    return Finding(severity, seen, f"{cause} Look for a bug that makes such values, then {lower}.", changes)


def _rewards_around(context: RuleContext, step: int) -> tuple[Values, Values]:
    """The rewards shortly before `step`, and the latest ones since. Either may be empty."""
    rewards = context.curve(Metric.REWARD)
    size = window(len(rewards), least=LEAST_POINTS)
    return rewards.before(step).values[-size:], rewards.since(step).values[-size:]


def _growth_explained(context: RuleContext, step: int) -> float:
    """How many times the loss may have grown since `step` only because reward has, in either direction."""
    before, after = _rewards_around(context, step)
    if not len(before) or not len(after):
        return 1
    old = level(abs(before))
    new = level(abs(after))
    if old > 0:
        return max(1, min(new / old, HUGE) ** 2)
    return 1 if new == 0 else HUGE**2


def _natural_error(context: RuleContext, step: int) -> float:
    """How large an error of the value estimate the rewards around `step` explain by themselves.

    Such an error is only to be expected, as when an agent that always failed begins to succeed.
    """
    before, after = _rewards_around(context, step)
    if not len(before) or not len(after):
        return 0
    old = level(before)
    gain = float(after[-2:].min()) - old
    return min(HUGE, max(OF_THE_GAIN * gain, OF_THE_REWARD * abs(old)))

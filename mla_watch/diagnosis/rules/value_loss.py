"""Rules on the value loss: how badly the agent predicts its own future reward."""

import math

from mla_watch.diagnosis import advice
from mla_watch.diagnosis.alerts import CLEAR, Finding, Outcome
from mla_watch.diagnosis.context import RuleContext
from mla_watch.diagnosis.curves import Curve, Values, level, levels, noise, steady_climb, window
from mla_watch.diagnosis.progress import Trend, measure
from mla_watch.diagnosis.rule import PROGRESS, Question, Rule, RuleState
from mla_watch.logs.metrics import Metric
from mla_watch.wording import number

# It has fallen once it is below this share of its peak.
FALLEN_SHARE = 0.7


def value_loss_phase(loss: Curve) -> str | None:
    """`rising`, `peaked`, `falling`, or `flat` within its noise. None with too few points."""
    if len(loss) < 4:
        return None
    size = window(len(loss), least=2)
    held, chance = levels(loss.values, size), 3 * noise(loss.values) * math.sqrt(2 / size)
    now, earlier = float(held[-1]), float(held[max(0, len(held) - 3)])
    if now < min(FALLEN_SHARE * held.max(), held.max() - chance):
        return "falling"
    if now > max(1.15 * earlier, earlier + chance):
        return "rising"
    return "peaked" if held.max() > held[0] + chance else "flat"


@Rule(
    "value-loss-shape",
    Question.LOSSES,
    needs=(Metric.VALUE_LOSS, *PROGRESS),
    limits={"climb": 4},
    fire_after=3,
    rank=35,
    strict_warns=True,
)
def value_loss_shape(context: RuleContext, state: RuleState) -> Outcome:
    """Value loss does not fall after reward has levelled off.

    The textbook shape rises while reward rises, because there is more to predict, and falls once reward is
    stable. The panel always shows the phase: rising, peaked, falling or flat.

    A note when it has not fallen although reward has been level for half the run. That is common where luck
    decides part of the reward. A warning when it has climbed steadily to `climb` times its low since then.

    Try: look for randomness in the rewards that the agent cannot observe, then lower the learning rate.
    """
    progress, loss = context.progress, context.curve(Metric.VALUE_LOSS)
    if progress.trend is Trend.EARLY or len(loss) < 6:
        return None
    if progress.level_since is None or context.progress_metric is Metric.ELO:
        return CLEAR if progress.trend is Trend.RISING or not state.alert else None
    since = f"reward levelled off at {number(progress.now)} around step {progress.level_since:,}"
    plateau = loss.since(progress.level_since)
    climb = steady_climb(plateau, 1.2)
    if climb and climb.factor > state.limits["climb"] * max(1, _reward_growth(context, climb.step) ** 2):
        return Finding(
            "warning",
            f"Value loss keeps climbing, from {number(climb.low)} to {number(climb.high)}, although {since}.",
            "The reward may hold growing noise that the agent cannot observe, or the value estimate may be "
            f"diverging. Check the rewards, then {advice.steadier_updates(context)}.",
        )
    if state.alert and state.is_warning and not context.watch_config.strict:
        return CLEAR if value_loss_phase(loss.since(state.alert.fired_step)) == "falling" else None
    if value_loss_phase(loss) == "falling":
        return CLEAR
    if len(plateau) < max(5, len(loss) / 2):
        return None
    return Finding(
        "note",
        f"Value loss is still {number(loss.now)}, near its peak, although {since}.",
        "Part of the reward may be luck, or depend on something that the agent cannot observe.",
    )


@Rule(
    "value-loss-spike",
    Question.LOSSES,
    needs=(Metric.VALUE_LOSS, Metric.REWARD),
    limits={"jump": 100},
    fire_after=1,
    rank=15,
    check_often=True,
)
def value_loss_spike(context: RuleContext, state: RuleState) -> Outcome:
    """Value loss jumps by orders of magnitude, and growing reward does not explain it.

    It fires when the loss reaches `jump` times its recent level, and ten times anything that it held before.
    The loss is a square, so reward that grew tenfold explains a jump of a hundred. A note for one summary,
    a warning when it lasts. It resolves when the loss is back down, or reward goes on to a new high.

    Try: look for a bug that gives a huge reward or observation, then lower the learning rate.
    """
    loss = context.curve(Metric.VALUE_LOSS)
    if len(loss) < 6:
        return None
    size = window(len(loss), 32, 4)
    since = state.alert.fired_step if state.alert and state.is_warning else int(loss.steps[-size])
    before, after = loss.before(since), loss.since(since).values
    if state.is_warning:
        usual = level(before.values[-window(len(before), least=9) :]) if len(before) else 0
        moved_on = measure(context.progress_curve.since(since)).gain > 1.5 and context.progress.improved
        return CLEAR if moved_on or (len(after) and level(after[-size:]) < state.limits["jump"] / 10 * usual) else None
    if len(before) < 3:
        return None
    usual = level(before.values[-window(len(before), least=5) :])
    if after.max() <= state.limits["jump"] * usual or usual <= 0:
        return CLEAR
    highest = float(levels(before.values, 2).max())
    jumped = int(loss.since(since).steps[(after > state.limits["jump"] * usual).argmax()])
    expected = max(state.limits["jump"] * usual, 10 * highest) * max(1, _reward_growth(context, jumped) ** 2)
    unexplained = after > max(expected, _surprise(context, jumped) ** 2)
    if not unexplained.any():
        return CLEAR
    lasts = unexplained[-2:].all() or unexplained.mean() >= 0.5
    return Finding(
        "warning" if lasts else "note",
        f"Value loss jumped from about {number(usual)} to {number(after.max())}.",
        "The game may have given a huge reward or observation, or an update diverged. Look for a bug that "
        f"makes such values, then {advice.lower_rate(context)}.",
    )


def _around(context: RuleContext, step: int) -> tuple[Values, Values] | None:
    """Rewards shortly before `step`, and the latest ones since."""
    rewards = context.curve(Metric.REWARD)
    size = window(len(rewards), least=5)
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
    return min(1e100, max(2 * (float(sides[1][-2:].min()) - old), 0.2 * abs(old)))

"""Rules on the value loss: how badly the agent predicts its own future reward."""

import math

from mla_watch.diagnosis import advice
from mla_watch.diagnosis.alerts import CLEAR, Finding, Outcome
from mla_watch.diagnosis.context import View
from mla_watch.diagnosis.curves import Curve, Values, level, levels, noise, steady_climb, window
from mla_watch.diagnosis.progress import Trend, measure
from mla_watch.diagnosis.rule import PROGRESS, Own, Question, rule
from mla_watch.logs.framework import Metric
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


@rule(
    "value-loss-shape",
    Question.LOSSES,
    needs=(Metric.VALUE_LOSS, *PROGRESS),
    limits={"climb": 4},
    hold=3,
    rank=35,
    textbook=True,
)
def value_loss_shape(view: View, own: Own) -> Outcome:
    """Value loss does not fall after reward has levelled off.

    The textbook shape rises while reward rises, because there is more to predict, and falls once reward is
    stable. The panel always shows the phase: rising, peaked, falling or flat.

    A note when it has not fallen although reward has been level for half the run. That is common where luck
    decides part of the reward. A warning when it has climbed steadily to `climb` times its low since then.

    Try: look for randomness in the rewards that the agent cannot observe, then lower the learning rate.
    """
    progress, loss = view.progress, view.curve(Metric.VALUE_LOSS)
    if progress.trend is Trend.EARLY or len(loss) < 6:
        return None
    if progress.level_since is None or view.progress_metric is Metric.ELO:
        return CLEAR if progress.trend is Trend.RISING or not own.alert else None
    since = f"reward levelled off at {number(progress.now)} around step {progress.level_since:,}"
    plateau = loss.since(progress.level_since)
    climb = steady_climb(plateau, 1.2)
    if climb and climb.factor > own.limits["climb"] * max(1, _reward_growth(view, climb.step) ** 2):
        return Finding(
            "warning",
            f"Value loss keeps climbing, from {number(climb.low)} to {number(climb.high)}, although {since}.",
            "The reward may hold growing noise that the agent cannot observe, or the value estimate may be "
            f"diverging. Check the rewards, then {advice.steadier_updates(view)}.",
        )
    if own.alert and own.is_warning and not view.preferences.strict:
        return CLEAR if value_loss_phase(loss.since(own.alert.fired_step)) == "falling" else None
    if value_loss_phase(loss) == "falling":
        return CLEAR
    if len(plateau) < max(5, len(loss) / 2):
        return None
    return Finding(
        "note",
        f"Value loss is still {number(loss.now)}, near its peak, although {since}.",
        "Part of the reward may be luck, or depend on something that the agent cannot observe.",
    )


@rule(
    "value-loss-spike",
    Question.LOSSES,
    needs=(Metric.VALUE_LOSS, Metric.REWARD),
    limits={"jump": 100},
    hold=1,
    rank=15,
    urgent=True,
)
def value_loss_spike(view: View, own: Own) -> Outcome:
    """Value loss jumps by orders of magnitude, and growing reward does not explain it.

    It fires when the loss reaches `jump` times its recent level, and ten times anything that it held before.
    The loss is a square, so reward that grew tenfold explains a jump of a hundred. A note for one summary,
    a warning when it lasts. It resolves when the loss is back down, or reward goes on to a new high.

    Try: look for a bug that gives a huge reward or observation, then lower the learning rate.
    """
    loss = view.curve(Metric.VALUE_LOSS)
    if len(loss) < 6:
        return None
    size = window(len(loss), 32, 4)
    since = own.alert.fired_step if own.alert and own.is_warning else int(loss.steps[-size])
    before, after = loss.before(since), loss.since(since).values
    if own.is_warning:
        usual = level(before.values[-window(len(before), least=9) :]) if len(before) else 0
        moved_on = measure(view.progress_curve.since(since)).gain > 1.5 and view.progress.improved
        return CLEAR if moved_on or (len(after) and level(after[-size:]) < own.limits["jump"] / 10 * usual) else None
    if len(before) < 3:
        return None
    usual = level(before.values[-window(len(before), least=5) :])
    if after.max() <= own.limits["jump"] * usual or usual <= 0:
        return CLEAR
    highest = float(levels(before.values, 2).max())
    jumped = int(loss.since(since).steps[(after > own.limits["jump"] * usual).argmax()])
    expected = max(own.limits["jump"] * usual, 10 * highest) * max(1, _reward_growth(view, jumped) ** 2)
    unexplained = after > max(expected, _surprise(view, jumped) ** 2)
    if not unexplained.any():
        return CLEAR
    lasts = unexplained[-2:].all() or unexplained.mean() >= 0.5
    return Finding(
        "warning" if lasts else "note",
        f"Value loss jumped from about {number(usual)} to {number(after.max())}.",
        "The game may have given a huge reward or observation, or an update diverged. Look for a bug that "
        f"makes such values, then {advice.lower_rate(view)}.",
    )


def _around(view: View, step: int) -> tuple[Values, Values] | None:
    """Rewards shortly before `step`, and the latest ones since."""
    rewards = view.curve(Metric.REWARD)
    size = window(len(rewards), least=5)
    before, after = rewards.before(step).values[-size:], rewards.since(step).values[-size:]
    return (before, after) if len(before) and len(after) else None


def _reward_growth(view: View, step: int) -> float:
    """How many times larger reward has become, in either direction."""
    if not (sides := _around(view, step)):
        return 1
    old, new = (level(abs(side)) for side in sides)
    # Capped, so that its square cannot overflow.
    return min(new / old, 1e100) if old > 0 else (1 if new == 0 else 1e100)


def _surprise(view: View, step: int) -> float:
    """An error that is only natural, as when an agent that always failed begins to succeed."""
    if not (sides := _around(view, step)):
        return 0
    old = level(sides[0])
    return min(1e100, max(2 * (float(sides[1][-2:].min()) - old), 0.2 * abs(old)))

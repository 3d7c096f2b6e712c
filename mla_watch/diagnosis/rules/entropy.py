"""Rules on entropy: how random the agent's choices still are."""

from mla_watch.diagnosis import advice
from mla_watch.diagnosis.alerts import CLEAR, Finding, Outcome
from mla_watch.diagnosis.context import RuleContext
from mla_watch.diagnosis.curves import noise
from mla_watch.diagnosis.harm import NO_GAIN, is_harmed, no_need_to_improve
from mla_watch.diagnosis.progress import Trend
from mla_watch.diagnosis.rule import PROGRESS, Question, Rule, RuleState
from mla_watch.logs.metrics import Metric
from mla_watch.wording import number

NEEDS = (Metric.ENTROPY, *PROGRESS)
# In nats. Below this, a discrete policy all but always does the same thing.
NO_ENTROPY = 0.02
CHANGE = 0.01


def entropy_change(context: RuleContext, share: float = CHANGE) -> tuple[float, float, float] | None:
    """Its start, its level now, and the least change that counts. None while it is too early."""
    entropy = context.curve(Metric.ENTROPY)
    if len(entropy) < 5 or not entropy.values.any():
        return None
    start = float(entropy.values[0])
    # Continuous entropy can be near 0 or negative, where a share of it means nothing.
    return start, entropy.now, max(share * max(1.0, abs(start)), 2 * noise(entropy.values))


@Rule("entropy-stuck", Question.EXPLORATION, NEEDS, {"change": CHANGE}, rank=32, strict_warns=True)
def entropy_stuck(context: RuleContext, state: RuleState) -> Outcome:
    """Entropy does not decay: the agent acts as randomly as when it began.

    It fires when entropy has moved by less than `change` of its start after a fair share of the budget.
    Continuous entropy starts at 1.42 and moves little even in good runs, so this is a note. It is a warning
    only while reward is not improving either.

    Try: check that the learning rate is near 3e-4, then lower the bonus for exploring (`beta` in PPO).
    """
    if not (change := entropy_change(context, state.limits["change"])):
        return None
    start, now, least = change
    if start - now > least * (1.5 if state.alert else 1) or now - start > least / 2:
        return CLEAR
    if not context.had_fair_share(context.curve(Metric.ENTROPY)):
        return None
    seen = f"Entropy has not decayed: it was {start:.3f} and is {now:.3f}"
    if not is_harmed(context, state.is_warning):
        return Finding("note", f"{seen}.", _if_it_lasts(context))
    if advice.rate_is_suspect(context):
        remedy = advice.sentence(advice.usual_rate(context))
    else:
        remedy = f"If the rewards do tell good actions from bad, {advice.less_exploration(context)}."
    return Finding("warning", f"{seen}, and reward is flat.", f"The policy is hardly changing. {remedy}")


@Rule("entropy-rising", Question.EXPLORATION, NEEDS, {"change": CHANGE}, rank=32, strict_warns=True)
def entropy_rising(context: RuleContext, state: RuleState) -> Outcome:
    """Entropy is higher than at the start: the agent is getting more random.

    It fires when entropy is above its start by `change` of it, after a fair share of the budget. The bonus
    for exploring then outweighs what the agent gains from reward. A note, and a warning only while reward is
    not improving either.

    Try: lower the bonus for exploring (`beta` in PPO), or make the rewards larger.
    """
    if not (change := entropy_change(context, state.limits["change"])):
        return None
    start, now, least = change
    if now - start <= least * (0.5 if state.alert else 1):
        return CLEAR
    if not context.had_fair_share(context.curve(Metric.ENTROPY)):
        return None
    seen = f"Entropy rose from {start:.3f} to {now:.3f}"
    if not is_harmed(context, state.is_warning):
        return Finding("note", f"{seen}.", _if_it_lasts(context))
    remedy = advice.usual_rate(context) if advice.rate_is_suspect(context) else advice.less_exploration(context)
    cause = "Randomness may pay better than the reward does."
    return Finding("warning", f"{seen}, and reward is flat.", f"{cause} {advice.sentence(remedy)}")


def _if_it_lasts(context: RuleContext) -> str:
    return f"That is fine while reward improves. If it stops short, {advice.less_exploration(context)}."


@Rule("entropy-collapse", Question.EXPLORATION, NEEDS, {"share": 0.1}, fire_after=3, rank=10, prunes="at once")
def entropy_collapse(context: RuleContext, state: RuleState) -> Outcome:
    """Exploration is gone before reward has improved.

    It fires when entropy is below `share` of its start while reward has never been better than it began.
    The agent has settled on one way to act, and no longer tries others. SAC lowers its entropy on purpose,
    so there it fires only after a fair share of the budget.

    Try: raise the bonus for exploring (`beta` in PPO, `init_entcoef` in SAC), and lower the learning rate.
    """
    progress = context.progress
    if not (change := entropy_change(context)) or progress.trend is Trend.EARLY:
        return None
    start, now, _ = change
    least = max(state.limits["share"] * start, NO_ENTROPY)
    if start <= 0 or now > least or progress.improved or any(curriculum.has_moved for curriculum in context.curricula):
        return CLEAR
    if max(progress.gain, progress.peak_gain) > NO_GAIN or no_need_to_improve(context):
        return None
    if advice.is_sac(context) and not context.had_fair_share(context.progress_curve):
        return None
    seen = (
        f"fell from {number(start)} to {now:.3f}" if start > 2 * NO_ENTROPY else "was near 0 from the first summary on,"
    )
    remedies = [advice.more_exploration(context), advice.lower_rate(context)]
    return Finding(
        "warning",
        f"Entropy {seen} before reward improved (it is {number(progress.now)}).",
        "The agent has stopped exploring too soon. "
        + advice.sentence(", and ".join(remedies[:: -1 if advice.rate_is_suspect(context) else 1])),
    )

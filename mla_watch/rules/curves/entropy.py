"""Rules on entropy: how random the agent's choices still are."""

from mla_watch.measures.progress import Trend
from mla_watch.measures.shapes import ENTROPY_CHANGE, NO_ENTROPY, EntropyShape, entropy_shape
from mla_watch.model.finding import Finding, Severity
from mla_watch.model.logs.metrics import Metric
from mla_watch.model.wording import number
from mla_watch.rules.advice import settings as advice
from mla_watch.rules.context import RuleContext
from mla_watch.rules.harm import NO_GAIN, improves_beside_elo, is_harmed, no_need_to_improve
from mla_watch.rules.rule import CLEAR, PROGRESS, CheckResult, Question, Rule, RuleState

NEEDS = (Metric.ENTROPY, *PROGRESS)
LIMITS = {"change": ENTROPY_CHANGE}
# A bonus this large caps what the agent can learn, while it keeps this share of its entropy.
EXTREME_BONUS, HELD_UP = 0.2, 0.8


@Rule("entropy-stuck", Question.EXPLORATION, NEEDS, LIMITS, strict_warns=True)
def entropy_stuck(context: RuleContext, state: RuleState) -> CheckResult:
    """Entropy does not decay: the agent acts as randomly as when it began.

    It waits as long as `reward-flat` does. Then it fires if entropy has moved by less than `change` of its start.
    Continuous entropy starts at 1.42 and moves little even in good runs, so this is a note. It is a warning
    only while reward is not improving either, or the bonus for exploring is 0.2 or more.

    An agent stays random when no action looks better than another, so the cause is mostly in the rewards or
    the observations. The bonus for exploring (`beta` in PPO) is named only when it is far above the usual.
    """
    if not (shape := _shape(context, state)):
        return None
    is_held_up = _bonus_is_extreme(context) and shape.now > HELD_UP * shape.start > 0
    if (shape.has_decayed and not is_held_up) or shape.has_risen or shape.was_never_random:
        return CLEAR
    if shape.direction != "falling":
        seen = f"Entropy has {'hardly' if shape.has_decayed else 'not'} decayed: it {shape}"
    elif is_held_up or state.limits["change"] > ENTROPY_CHANGE:
        seen = f"Entropy falls, but slowly: it {shape}"
    else:
        return CLEAR
    return _too_random(context, state, seen)


@Rule("entropy-rising", Question.EXPLORATION, NEEDS, LIMITS, strict_warns=True)
def entropy_rising(context: RuleContext, state: RuleState) -> CheckResult:
    """Entropy goes up: the agent is getting more random.

    It waits as long as `reward-flat` does. Then it fires if entropy is above its start by `change` of it, has been
    climbing lately, or has won back half of what it fell, and is not on its way down again. A note, and a warning
    only while reward is not improving either.

    Try: lower the bonus for exploring (`beta` in PPO) if it is high, or make the rewards larger.
    """
    if not (shape := _shape(context, state)):
        return None
    if not shape.has_risen or shape.was_never_random or shape.direction == "falling":
        return CLEAR
    return _too_random(context, state, f"Entropy {shape}")


def _shape(context: RuleContext, state: RuleState) -> EntropyShape | None:
    if (share := state.limits["change"]) == ENTROPY_CHANGE:
        return context.entropy_shape
    return entropy_shape(context.curve(Metric.ENTROPY), share)


def _bonus_is_extreme(context: RuleContext) -> bool:
    return advice.bonus_is_suspect(context) and (advice.value_of(context, "entropy bonus") or 0) >= EXTREME_BONUS


def _too_random(context: RuleContext, state: RuleState, seen: str) -> CheckResult:
    if not state.alert and not context.had_fair_share(context.curve(Metric.ENTROPY)):
        return None
    if context.has_few_updates:
        return Finding("note", f"{seen}.", "After so few updates, it is too early to tell whether that does harm.")
    is_harm = is_harmed(context, state.is_warning)
    seen += ", and reward has fallen." if context.progress.is_worse else ", and reward is flat." if is_harm else "."
    if advice.bonus_is_suspect(context):
        less = advice.less_exploration(context)
        cause = "The bonus for exploring is far above the usual, and keeps the agent random."
        severity: Severity = "warning" if is_harm or _bonus_is_extreme(context) else "note"
        case = "extreme-bonus" if context.progress.is_worse and _bonus_is_extreme(context) else "high-bonus"
        return Finding(severity, seen, f"{cause} {less.sentence}", less.changes, case=case)
    if is_harm or context.progress.is_worse:
        cause = (
            "An agent stays random when no action looks better than another. Check that its rewards depend on what it "
            "does."
        )
        return Finding("warning" if is_harm else "note", seen, cause)
    return Finding("note", seen, "That alone does no harm. Reward shows whether the agent learns.")


@Rule("entropy-collapse", Question.EXPLORATION, NEEDS, {"share": 0.1}, fire_after=3, prunes="at once")
def entropy_collapse(context: RuleContext, state: RuleState) -> CheckResult:
    """Exploration is gone before reward has improved.

    It fires when entropy is below `share` of its start while reward has never been better than it began.
    The agent has settled on one way to act, and no longer tries others. SAC lowers its entropy on purpose,
    so there the rule waits as long as `reward-flat` does.

    Try: lower the learning rate, and raise the bonus for exploring (`beta` in PPO, `init_entcoef` in SAC).
    If entropy was near 0 from the start, neither is the cause: set `normalize: true`.
    """
    progress = context.progress
    if not (shape := context.entropy_shape) or progress.trend is Trend.EARLY:
        return None
    has_learned = context.has_improved or improves_beside_elo(context)
    has_learned = has_learned or (context.reward_progress.ever_improved and not state.alert)
    is_gone = shape.start >= 0 and shape.now <= max(state.limits["share"] * shape.start, NO_ENTROPY)
    # Some releases log 0 where they do not measure it.
    is_logged = context.curve(Metric.ENTROPY).values.any() or context.settings.trainer_type in ("ppo", "poca")
    return _collapsed(context, state, shape) if is_gone and is_logged and not has_learned else CLEAR


def _collapsed(context: RuleContext, state: RuleState, shape: EntropyShape) -> CheckResult:
    progress = context.progress
    if no_need_to_improve(context):
        return CLEAR
    is_too_soon = advice.is_sac(context) and not context.had_fair_share(context.progress_curve)
    if not state.alert and (max(progress.gain, progress.peak_gain) > NO_GAIN or is_too_soon):
        return None
    reward = f"{context.progress_metric.label} improved (it is {number(progress.now)})"
    began_trained = len(context.losses) and context.losses.steps[0] <= context.curve(Metric.ENTROPY).steps[0]
    if shape.was_never_random and not (began_trained and advice.rate_is_suspect(context)):
        seen = f"Entropy was near 0 from the first summary on, before {reward}."
        cause = "Very large observations do that to a new network, and so does a mask that leaves one action."
        if context.follows_unity and not context.settings.get("normalize"):
            remedy = advice.NORMALIZE
            return Finding("warning", seen, f"{cause} {remedy.sentence}", remedy.changes)
        return Finding("warning", seen, f"{cause} Check the size of the observations, and the action masks.")
    remedy = advice.more_exploration(context)
    if (advice.learning_rate(context) or 0) > advice.HIGH_RATE:
        remedy = (
            advice.lower_rate(context) + remedy
            if advice.value_of(context, "entropy bonus") == 0
            else advice.lower_rate(context)
        )
    elif advice.bonus_is_suspect(context) or "entropy bonus" not in context.setting_names:
        remedy = advice.lower_rate(context)
    cause = "The agent has stopped exploring too soon."
    return Finding("warning", f"Entropy {shape} before {reward}.", f"{cause} {remedy.sentence}", remedy.changes)

"""Rules on entropy: how random the agent's choices still are."""

from mla_watch.measures.progress import LEAST_POINTS
from mla_watch.measures.shapes import ENTROPY_CHANGE, NO_ENTROPY, EntropyShape, entropy_shape
from mla_watch.model.finding import Finding
from mla_watch.model.logs.metrics import Metric
from mla_watch.model.severity import Severity
from mla_watch.model.wording import number
from mla_watch.rules.advice import settings as advice
from mla_watch.rules.advice.settings import Remedy
from mla_watch.rules.context import RuleContext
from mla_watch.rules.descriptions.curves import describe_entropy
from mla_watch.rules.harm import NO_GAIN, improves_beside_elo, is_harmed, no_need_to_improve
from mla_watch.rules.rule import CLEAR, PROGRESS, CheckResult, Question, Rule, RuleState

NEEDS = (Metric.ENTROPY, *PROGRESS)
LIMITS = {"change": ENTROPY_CHANGE}
# A bonus this large caps what the agent can learn.
EXTREME_BONUS = 0.2
# It does so while the agent keeps this share of its entropy.
HELD_UP = 0.8


@Rule("entropy-stuck", Question.EXPLORATION, needs=NEEDS, limits=LIMITS, strict_warns=True)
def entropy_stuck(context: RuleContext, state: RuleState) -> CheckResult:
    """Entropy does not decay: the agent acts as randomly as when it began.

    It waits as long as `reward-flat` does. Then it fires if entropy has moved by less than `change` of its start.
    Continuous entropy starts at 1.42 and moves little even in good runs, so this is a note. It is a warning
    only while reward is not improving either, or the bonus for exploring is 0.2 or more.

    An agent stays random when no action looks better than another, so the cause is mostly in the rewards or
    the observations. The bonus for exploring (`beta` in PPO) is named only when it is far above the usual.
    """
    shape = _shape(context, state)
    if not shape:
        return None
    is_held_up = _bonus_is_extreme(context) and shape.now > HELD_UP * shape.start > 0
    if (shape.has_decayed and not is_held_up) or shape.has_risen or shape.was_never_random:
        return CLEAR
    if shape.direction != "falling":
        how = "has hardly decayed" if shape.has_decayed else "has not decayed"
    elif is_held_up or state.limits["change"] > ENTROPY_CHANGE:
        how = "falls, but slowly"
    else:
        return CLEAR
    return _too_random(context, state, f"Entropy {how}: it {describe_entropy(shape)}")


@Rule("entropy-rising", Question.EXPLORATION, needs=NEEDS, limits=LIMITS, strict_warns=True)
def entropy_rising(context: RuleContext, state: RuleState) -> CheckResult:
    """Entropy goes up: the agent is getting more random.

    It waits as long as `reward-flat` does. Then it fires if entropy is above its start by `change` of it, has been
    climbing lately, or has won back half of what it fell, and is not on its way down again. A note, and a warning
    only while reward is not improving either.

    Try: lower the bonus for exploring (`beta` in PPO) if it is high, or make the rewards larger.
    """
    shape = _shape(context, state)
    if not shape:
        return None
    if not shape.has_risen or shape.was_never_random or shape.direction == "falling":
        return CLEAR
    return _too_random(context, state, f"Entropy {describe_entropy(shape)}")


def _shape(context: RuleContext, state: RuleState) -> EntropyShape | None:
    """How the entropy curve has moved, by this rule's `change` threshold. The context caches it for the default."""
    if state.limits["change"] == ENTROPY_CHANGE:
        return context.entropy_shape
    return entropy_shape(context.curve(Metric.ENTROPY), state.limits["change"])


def _bonus_is_extreme(context: RuleContext) -> bool:
    return advice.bonus_is_suspect(context) and (advice.value_of(context, "entropy bonus") or 0) >= EXTREME_BONUS


def _too_random(context: RuleContext, state: RuleState, seen: str) -> Finding | None:
    """The finding on an agent that stays random. `seen` is its sentence, still without an end."""
    if not state.alert and not context.had_fair_share(context.curve(Metric.ENTROPY)):
        return None
    if context.has_few_updates:
        return Finding("note", f"{seen}.", "After so few updates, it is too early to tell whether that does harm.")
    is_harm = is_harmed(context, state.is_warning)
    has_fallen = context.progress.is_worse
    if has_fallen:
        message = f"{seen}, and reward has fallen."
    elif is_harm:
        message = f"{seen}, and reward is flat."
    else:
        message = f"{seen}."

    if advice.bonus_is_suspect(context):
        less = advice.less_exploration(context)
        fix = f"The bonus for exploring is far above the usual, and keeps the agent random. {less.sentence}"
        is_extreme = _bonus_is_extreme(context)
        severity: Severity = "warning" if is_harm or is_extreme else "note"
        case = "extreme-bonus" if has_fallen and is_extreme else "high-bonus"
        return Finding(severity, message, fix, less.changes, case=case)
    if is_harm or has_fallen:
        fix = (
            "An agent stays random when no action looks better than another. "
            "Check that its rewards depend on what it does."
        )
        return Finding("warning" if is_harm else "note", message, fix)
    return Finding("note", message, "That alone does no harm. Reward shows whether the agent learns.")


@Rule("entropy-collapse", Question.EXPLORATION, needs=NEEDS, limits={"share": 0.1}, fire_after=3, prunes="at once")
def entropy_collapse(context: RuleContext, state: RuleState) -> CheckResult:
    """Exploration is gone before reward has improved.

    It fires when entropy is below `share` of its start while reward has never been better than it began.
    The agent has settled on one way to act, and no longer tries others. SAC lowers its entropy on purpose,
    so there the rule waits as long as `reward-flat` does.

    Try: lower the learning rate, and raise the bonus for exploring (`beta` in PPO, `init_entcoef` in SAC).
    If entropy was near 0 from the start, neither is the cause: set `normalize: true`.
    """
    shape = context.entropy_shape
    if not shape or len(context.progress_curve) < LEAST_POINTS:
        return None
    is_gone = shape.start >= 0 and shape.now <= max(state.limits["share"] * shape.start, NO_ENTROPY)
    # Progress is dear to measure, so the cheap tests come first.
    if not is_gone or not _is_measured(context) or _has_learned(context, state) or no_need_to_improve(context):
        return CLEAR
    progress = context.progress
    has_hint_of_gain = max(progress.gain, progress.peak_gain) > NO_GAIN
    is_too_soon = advice.is_sac(context) and not context.had_fair_share(context.progress_curve)
    if not state.alert and (has_hint_of_gain or is_too_soon):
        return None

    before_any_gain = f"before {context.progress_metric.label} improved (it is {number(progress.now)})"
    if shape.was_never_random and not _may_be_wrecked_at_once(context):
        return _never_random(context, f"Entropy was near 0 from the first summary on, {before_any_gain}.")
    remedy = _keep_exploring(context)
    message = f"Entropy {describe_entropy(shape)} {before_any_gain}."
    return Finding("warning", message, f"The agent has stopped exploring too soon. {remedy.sentence}", remedy.changes)


def _is_measured(context: RuleContext) -> bool:
    """Whether the logged entropy is a real measurement. Some releases log 0 where they do not measure it."""
    return bool(context.curve(Metric.ENTROPY).values.any()) or context.settings.trainer_type in ("ppo", "poca")


def _has_learned(context: RuleContext, state: RuleState) -> bool:
    """Whether the agent has improved, so that low entropy is no fault. Lost gains count only with no alert open."""
    if context.has_improved or improves_beside_elo(context):
        return True
    return context.reward_progress.ever_improved and not state.alert


def _may_be_wrecked_at_once(context: RuleContext) -> bool:
    """Whether updates at an unusual learning rate came before the first summary."""
    losses = context.losses
    began_trained = len(losses) > 0 and losses.steps[0] <= context.curve(Metric.ENTROPY).steps[0]
    return bool(began_trained) and advice.rate_is_suspect(context)


def _never_random(context: RuleContext, message: str) -> Finding:
    """The warning on an agent whose entropy was near 0 from the start, with the likely causes."""
    cause = "Very large observations do that to a new network, and so does a mask that leaves one action."
    if context.follows_unity and not context.settings.get("normalize"):
        return Finding("warning", message, f"{cause} {advice.NORMALIZE.sentence}", advice.NORMALIZE.changes)
    return Finding("warning", message, f"{cause} Check the size of the observations, and the action masks.")


def _keep_exploring(context: RuleContext) -> Remedy:
    """Advice against a collapse of entropy: a lower learning rate, a larger bonus for exploring, or both.

    It gives whichever the settings leave room for.
    """
    if (advice.learning_rate(context) or 0) > advice.HIGH_RATE:
        if advice.value_of(context, "entropy bonus") == 0:
            return advice.lower_rate(context) + advice.more_exploration(context)
        return advice.lower_rate(context)
    if advice.bonus_is_suspect(context) or "entropy bonus" not in context.setting_names:
        return advice.lower_rate(context)
    return advice.more_exploration(context)

"""Advice in the run's own terms: its framework's names, its trainer's settings, and their values."""

from mla_watch.logs.metrics import Metric
from mla_watch.settings.behavior import MOVED_KEYS
from mla_watch.wording import as_typed, capitalised

from .context import RuleContext

USUAL_RATE = 3e-4
# Unity's typical range is 1e-5 to 1e-3. Rates far outside it are suspects in their own right.
LOW_RATE, HIGH_RATE = 1e-5, 3e-3
USUAL_ENTROPY_BONUS = 5e-3


def is_sac(context: RuleContext) -> bool:
    if context.settings.trainer_type:
        return context.settings.trainer_type == "sac"
    return any("Q1" in tag for tag in context.history.tags(Metric.OTHER_LOSS))


def learning_rate(context: RuleContext) -> float | None:
    logged = context.curve(Metric.LEARNING_RATE).values
    return _value(context, "learning rate") or (float(f"{logged.max():.2g}") if len(logged) else None)


def rate_is_suspect(context: RuleContext) -> bool:
    rate = learning_rate(context)
    return rate is not None and not LOW_RATE <= rate <= HIGH_RATE


def lower_rate(context: RuleContext) -> str:
    rate = learning_rate(context)
    return change(context, "learning rate", rate, rate and (USUAL_RATE if rate > HIGH_RATE else rate / 3), "lower")


def usual_rate(context: RuleContext) -> str:
    """Towards the usual rate, from whichever side."""
    rate = learning_rate(context)
    if rate is not None and rate < USUAL_RATE / 3:
        return change(context, "learning rate", rate, USUAL_RATE, "raise")
    return lower_rate(context)


def more_exploration(context: RuleContext) -> str:
    role = "SAC entropy bonus" if is_sac(context) else "entropy bonus"
    bonus = _value(context, role)
    return change(context, role, bonus, None if bonus is None else max(USUAL_ENTROPY_BONUS, 3 * bonus), "raise")


def less_exploration(context: RuleContext) -> str:
    role = "SAC entropy bonus" if is_sac(context) else "entropy bonus"
    bonus = _value(context, role)
    if bonus == 0:
        return usual_rate(context)
    return change(context, role, bonus, bonus and min(USUAL_ENTROPY_BONUS * 20, bonus / 5), "lower")


def steadier_updates(context: RuleContext) -> str:
    """A lower rate, and for on-policy trainers more experience in each update."""
    if is_sac(context) or "rollout" not in context.history.framework.setting_names:
        return lower_rate(context)
    size = _value(context, "rollout")
    return f"{lower_rate(context)}, or {change(context, 'rollout', size, size and 2 * size, 'raise')}"


def longer_budget(context: RuleContext) -> str:
    steps = context.settings.max_steps
    return change(context, "budget", steps, steps and 2 * steps, "raise")


def change(context: RuleContext, role: str, old: float | None, new: float | None, verb: str) -> str:
    name = context.history.framework.setting_names.get(role)
    subject = f"`{name}`" if name else f"the {role}"
    if name and MOVED_KEYS.get(name, name) in context.settings.overrides:
        subject += f" under `{context.name}`"
    if old is None or new is None:
        return f"{verb} {subject}"
    return f"{verb} {subject} from {as_typed(old)} to about {as_typed(new if new >= 100 else float(f'{new:.1g}'))}"


def sentence(text: str) -> str:
    return f"{capitalised(text)}."


def _value(context: RuleContext, role: str) -> float | None:
    name = context.history.framework.setting_names.get(role)
    return context.settings.number(name) if name else None

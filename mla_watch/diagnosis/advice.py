"""Advice in the run's own terms: its framework's names, its trainer's settings, and their values."""

from mla_watch.logs.framework import Metric
from mla_watch.settings.behavior import MOVED_KEYS
from mla_watch.wording import as_typed, capitalised

from .context import View

USUAL_RATE = 3e-4
# Unity's typical range is 1e-5 to 1e-3. Rates far outside it are suspects in their own right.
LOW_RATE, HIGH_RATE = 1e-5, 3e-3
USUAL_ENTROPY_BONUS = 5e-3


def is_sac(view: View) -> bool:
    if view.settings.trainer_type:
        return view.settings.trainer_type == "sac"
    return any("Q1" in tag for tag in view.history.tags(Metric.OTHER_LOSS))


def learning_rate(view: View) -> float | None:
    logged = view.curve(Metric.LEARNING_RATE).values
    return _value(view, "learning rate") or (float(f"{logged.max():.2g}") if len(logged) else None)


def rate_is_suspect(view: View) -> bool:
    rate = learning_rate(view)
    return rate is not None and not LOW_RATE <= rate <= HIGH_RATE


def lower_rate(view: View) -> str:
    rate = learning_rate(view)
    return change(view, "learning rate", rate, rate and (USUAL_RATE if rate > HIGH_RATE else rate / 3), "lower")


def mend_rate(view: View) -> str:
    """Towards the usual rate, from whichever side."""
    rate = learning_rate(view)
    if rate is not None and rate < USUAL_RATE / 3:
        return change(view, "learning rate", rate, USUAL_RATE, "raise")
    return lower_rate(view)


def more_exploration(view: View) -> str:
    role = "SAC entropy bonus" if is_sac(view) else "entropy bonus"
    bonus = _value(view, role)
    return change(view, role, bonus, None if bonus is None else max(USUAL_ENTROPY_BONUS, 3 * bonus), "raise")


def less_exploration(view: View) -> str:
    role = "SAC entropy bonus" if is_sac(view) else "entropy bonus"
    bonus = _value(view, role)
    if bonus == 0:
        return mend_rate(view)
    return change(view, role, bonus, bonus and min(USUAL_ENTROPY_BONUS * 20, bonus / 5), "lower")


def steadier_updates(view: View) -> str:
    """A lower rate, and for on-policy trainers more experience in each update."""
    if is_sac(view) or "rollout" not in view.history.framework.setting_names:
        return lower_rate(view)
    size = _value(view, "rollout")
    return f"{lower_rate(view)}, or {change(view, 'rollout', size, size and 2 * size, 'raise')}"


def longer_budget(view: View) -> str:
    steps = view.settings.max_steps
    return change(view, "budget", steps, steps and 2 * steps, "raise")


def change(view: View, role: str, old: float | None, new: float | None, verb: str) -> str:
    name = view.history.framework.setting_names.get(role)
    subject = f"`{name}`" if name else f"the {role}"
    if name and MOVED_KEYS.get(name, name) in view.settings.overrides:
        subject += f" under `{view.name}`"
    if old is None or new is None:
        return f"{verb} {subject}"
    return f"{verb} {subject} from {as_typed(old)} to about {as_typed(new if new >= 100 else float(f'{new:.1g}'))}"


def sentence(text: str) -> str:
    return f"{capitalised(text)}."


def _value(view: View, role: str) -> float | None:
    name = view.history.framework.setting_names.get(role)
    return view.settings.number(name) if name else None

"""Advice in the run's own terms: its framework's names, its trainer's settings, and their values."""

from dataclasses import dataclass
from typing import Any

from mla_watch.measures.behavior_curves import BehaviorCurves
from mla_watch.model.config.behavior import MOVED_KEYS
from mla_watch.model.finding import Change
from mla_watch.model.logs.metrics import Metric
from mla_watch.model.wording import as_typed, capitalised

USUAL_RATE = 3e-4
# Unity's typical range is 1e-5 to 1e-3. Rates far outside it are suspects in their own right.
LOW_RATE, HIGH_RATE = 1e-5, 3e-3
# A third of this would leave that range.
TOO_LOW_TO_LOWER = 3 * LOW_RATE
USUAL_ENTROPY_BONUS, HIGH_ENTROPY_BONUS = 5e-3, 0.03
# A run needs about this many updates to show anything.
ENOUGH_UPDATES = 50
# A mean of about this many episodes shows more than their luck.
EPISODES_A_SUMMARY = 10
# A smaller change of a setting is lost in the noise between runs. The entropy bonus matters less, and falls further.
STEP, BONUS_STEP = 3, 5
# A rate under this is worth raising.
BELOW_USUAL_RATE = USUAL_RATE / STEP
# At the first of these rates no game is learned in time. At the second the network does not change at all.
HOPELESS_RATE, FROZEN_RATE = LOW_RATE / 10, LOW_RATE / 100


@dataclass(frozen=True)
class Remedy:
    """A clause such as "lower `beta` from 0.1 to about 0.005", and the edits that it means."""

    clause: str
    changes: tuple[Change, ...] = ()
    # Set where `clause` calls the cause unknown: the same without that.
    if_explained: str = ""

    def __str__(self) -> str:
        return self.clause

    def __add__(self, other: "Remedy") -> "Remedy":
        return Remedy(f"{self}, and {other}", self.changes + other.changes)

    @property
    def sentence(self) -> str:
        return f"{capitalised(self.clause)}."


def is_sac(curves: BehaviorCurves) -> bool:
    if curves.settings.trainer_type:
        return curves.settings.trainer_type == "sac"
    return any("Q1" in tag for tag in curves.history.tags(Metric.OTHER_LOSS))


def learning_rate(curves: BehaviorCurves) -> float | None:
    logged, chosen = curves.curve(Metric.LEARNING_RATE).values, value_of(curves, "learning rate")
    return float(f"{logged.max():.2g}") if len(logged) and not chosen else chosen


def rate_is_suspect(curves: BehaviorCurves) -> bool:
    rate = learning_rate(curves)
    return rate is not None and not LOW_RATE <= rate <= HIGH_RATE


def bonus_is_suspect(curves: BehaviorCurves) -> bool:
    """SAC tunes its own."""
    return not is_sac(curves) and (value_of(curves, "entropy bonus") or 0) >= HIGH_ENTROPY_BONUS


def lower_rate(curves: BehaviorCurves) -> Remedy:
    rate = learning_rate(curves)
    if rate is not None and rate < TOO_LOW_TO_LOWER:
        return Remedy("keep the learning rate, which is low already")
    return change(curves, "learning rate", rate, rate and (USUAL_RATE if rate > HIGH_RATE else rate / STEP), "lower")


def higher_rate(curves: BehaviorCurves) -> Remedy:
    rate = learning_rate(curves)
    return change(curves, "learning rate", rate, None if rate is None else max(USUAL_RATE, STEP * rate), "raise")


def usual_rate(curves: BehaviorCurves) -> Remedy:
    """Towards it, from whichever side."""
    rate = learning_rate(curves)
    return higher_rate(curves) if rate is not None and rate < BELOW_USUAL_RATE else lower_rate(curves)


def more_exploration(curves: BehaviorCurves) -> Remedy:
    bonus = value_of(curves, "entropy bonus")
    more = None if bonus is None else max(USUAL_ENTROPY_BONUS, STEP * bonus)
    return change(curves, "entropy bonus", bonus, more, "raise")


def less_exploration(curves: BehaviorCurves) -> Remedy:
    if (bonus := value_of(curves, "entropy bonus")) == 0:
        return Remedy("look at the rewards, as there is no bonus for exploring to lower")
    less = bonus and (USUAL_ENTROPY_BONUS if bonus_is_suspect(curves) else bonus / BONUS_STEP)
    return change(curves, "entropy bonus", bonus, less, "lower")


def longer_budget(curves: BehaviorCurves, times: float = 2) -> Remedy:
    steps = curves.settings.max_steps
    if curves.has_few_updates and (rollout := value_of(curves, "rollout")) and steps:
        times = max(times, ENOUGH_UPDATES * rollout / steps)
    return change(curves, "budget", steps, steps and times * steps, "raise")


def longer_summaries(curves: BehaviorCurves) -> Remedy:
    interval = curves.settings.number("summary_freq")
    if not interval:
        return Remedy("raise `summary_freq`")
    each = curves.episode_counts.values.clip(1).sum() / len(curves.history.steps)
    longer = round(float(f"{interval * EPISODES_A_SUMMARY / each:.1g}"))
    clause = f"raise `summary_freq` from {as_typed(round(interval))} to about {longer}"
    return Remedy(clause, (edit("summary_freq", round(interval), longer),))


def change(curves: BehaviorCurves, role: str, old: float | None, new: float | None, verb: str) -> Remedy:
    name = curves.setting_names.get(role)
    subject = f"`{name}`" if name else "the number of steps" if role == "budget" else f"the {role}"
    if name and MOVED_KEYS.get(name, name) in curves.settings.overrides:
        subject += f" under `{curves.name}`"
    if old is None or new is None:
        return Remedy(f"{verb} {subject}")
    old, new = (round(old), round(new)) if new >= 100 else (old, float(f"{new:.1g}"))
    if not (new > old if verb == "raise" else new < old):
        return Remedy(f"{verb} {subject}")
    clause = f"{verb} {subject} from {as_typed(old)} to about {as_typed(new)}"
    if not name:
        return Remedy(clause)
    return Remedy(clause, (edit(name, old, new) if curves.follows_unity else {"key": name, "from": old, "to": new},))


def edit(key: str, old: Any, new: Any) -> Change:
    """Of ML-Agents' config. It takes the short name too, such as `beta`."""
    return {"key": MOVED_KEYS.get(key, key), "from": old, "to": new}


def value_of(curves: BehaviorCurves, role: str) -> float | None:
    name = curves.setting_names.get(role)
    return curves.settings.number(name) if name else None


NORMALIZE = Remedy("set `normalize: true` under `network_settings`", (edit("normalize", False, True),))

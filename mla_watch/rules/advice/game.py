"""What inspection says of the game, in sentences."""

import math
from collections.abc import Sequence

from mla_watch.measures.behavior_curves import BehaviorCurves
from mla_watch.model.logs.inspection import Inspection, Sensor
from mla_watch.model.logs.metrics import Metric
from mla_watch.model.project.running import Names
from mla_watch.model.wording import number, percent

ENDINGS = {"max step": "Max Step", "reward": "reward", "penalty": "penalty", "plain": "neutral"}
# An observation has changed when its spread or its distance from before is this many times what it was.
CHANGED = 10
# Samples end with a trajectory, so full ones differ a little.
NEARLY_FULL = 0.9
# A value that hardly varied has changed only once it moves by about 1.
LEAST_SPREAD = 0.1
# A rarer ending would show as 0%.
LEAST_SHOWN = 0.005
# What is well clear of the bars at which the rules on the game begin to suspect it.
GOOD_AUC, WELL_EXPLAINED, OFTEN_FOUND, USUAL_REWARD, USUAL_KL = 0.75, 0.3, 0.02, 3, (1e-4, 0.1)


def describe_endings(inspection: Inspection) -> str:
    if not inspection.episodes:
        return "no episode has ended lately"
    parts = [
        f"{each.count / inspection.episodes:.0%} {ENDINGS[each.kind]} (earned {number(each.reward)})"
        for each in inspection.endings
        if each.count >= LEAST_SHOWN * inspection.episodes
    ]
    return f"episode endings: {', '.join(parts)}"


def endings_in_brief(curves: BehaviorCurves) -> str:
    """For the panel. Empty where the game was not inspected."""
    if not curves.breakdown:
        return describe_endings(curves.inspection) if curves.inspection else ""
    endings = sorted((each for each in curves.breakdown.endings if each.share), key=lambda each: -each.share)
    return "episode endings: " + ", ".join(
        f"{percent(each.share)} {'with ' * bool(each.reward and not each.lines)}{each.name}" for each in endings
    )


def fullest(looks: Sequence[Inspection]) -> list[Inspection]:
    """Without the early looks at a growing sample, whose tests are the weakest."""
    most = max(look.decisions for look in looks)
    return [look for look in looks if look.decisions >= NEARLY_FULL * most]


def only_failure_ends(curves: BehaviorCurves) -> bool:
    """A game of survival with no Max Step, in which the episodes of a good agent never end."""
    kinds = {ending.kind for look in curves.inspections for ending in look.endings}
    earns = any(look.rewards.high > 0 for look in curves.inspections)
    return kinds == {"penalty"} or (earns and bool(kinds) and kinds <= {"penalty", "plain"})


def ruled_out(curves: BehaviorCurves) -> str:
    """A sentence with a trailing space, for a run in which nothing was found. Only what was measured is in it."""
    if not (looks := curves.inspections):
        return ""
    latest, largest = looks[-1], max(-looks[-1].rewards.low, looks[-1].rewards.high)
    checks = {
        "observations change": any(sensor.changes_in_episode for sensor in latest.sensors),
        "observations predict the reward": any(
            (each.reward_auc or 0) >= GOOD_AUC or (each.reward_explained or 0) >= WELL_EXPLAINED for each in looks
        ),
        "every action has an effect": all(
            any(each.actions[n].has_effect for each in looks) for n in range(len(latest.actions))
        ),
        "rewards are found": (latest.rewards.found or 0) >= OFTEN_FOUND,
        "rewards are of a usual size": 0 < largest <= USUAL_REWARD,
        "updates are of a usual size": len(kl := curves.curve(Metric.KL)) > 0 and USUAL_KL[0] < kl.now < USUAL_KL[1],
    }
    passed = [name for name, holds in checks.items() if holds]
    return f"These were checked, and look fine: {', '.join(passed)}. " if passed else ""


def what_changed(curves: BehaviorCurves, held_at: int, fell_at: int) -> str | None:
    """How the observations differ since a fall. Empty if they do not, and None if that is unknown."""
    before = [each for each in curves.inspections if each.step <= max(held_at, fell_at - 1)]
    if not before or (latest := curves.inspections[-1]).step <= fell_at:
        return None
    pairs = zip(before[-1].sensors, latest.sensors, strict=False)
    changes = (_change(old, new, curves.names) for old, new in pairs)
    return next(filter(None, changes), "")


def _change(old: Sensor, new: Sensor, names: Names) -> str:
    if old.changes and not new.changes:
        return f"{new.name} stopped changing"
    if new.noisy > old.noisy + len(old.std) / 2:
        return f"{new.name} turned into noise"
    for index, (mean, std, new_mean, new_std) in enumerate(zip(old.mean, old.std, new.mean, new.std, strict=False)):
        if math.hypot(new_mean - mean, new_std) > CHANGED * max(std, LEAST_SPREAD):
            then, now = (f"{number(each.low[index])} to {number(each.high[index])}" for each in (old, new))
            which = f"observation {index} of {new.name}" + names.aside(new.name, [index])
            return which + f" now runs from {now}, where it ran from {then}"
    return ""

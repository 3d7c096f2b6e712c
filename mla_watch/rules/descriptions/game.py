"""A game's observations, actions and endings, as they read in a sentence."""

from mla_watch.measures.behavior_curves import BehaviorCurves
from mla_watch.model.logs.inspection import Inspection
from mla_watch.model.project.running import NO_NAMES, Names
from mla_watch.model.wording import capitalised, number, percent

ENDING_NAMES = {"max step": "Max Step", "reward": "reward", "penalty": "penalty", "plain": "neutral"}
# A rarer ending would show as 0%.
LEAST_SHOWN = 0.005
MOST_LISTED = 4


def describe_endings(inspection: Inspection) -> str:
    """How the episodes of one inspection ended, and what each kind earned."""
    if not inspection.episodes:
        return "no episode has ended lately"
    parts = [
        f"{ending.count / inspection.episodes:.0%} {ENDING_NAMES[ending.kind]} (earned {number(ending.reward)})"
        for ending in inspection.endings
        if ending.count >= LEAST_SHOWN * inspection.episodes
    ]
    return f"episode endings: {', '.join(parts)}"


def endings_in_brief(curves: BehaviorCurves) -> str:
    """How episodes end, for the panel. Empty where the game was not inspected."""
    if not curves.breakdown:
        return describe_endings(curves.inspection) if curves.inspection else ""
    parts = []
    for ending in sorted(curves.breakdown.endings, key=lambda ending: -ending.share):
        if ending.share:
            is_named_by_reward = ending.reward and not ending.lines
            name = f"with {ending.name}" if is_named_by_reward else ending.name
            parts.append(f"{percent(ending.share)} {name}")
    return f"episode endings: {', '.join(parts)}"


def describe_observations(indices: list[int], sensor: str, names: Names = NO_NAMES) -> str:
    """Names some observations to start a sentence, as in "Observations 6 and 7 of VectorSensor_size8".

    Their source is added where it is known.
    """
    return f"{capitalised(_listed(indices, 'observation'))} of {sensor}" + names.aside(sensor, indices)


def _listed(indices: list[int], noun: str) -> str:
    """The noun with its indices, as in "observation 3", "observations 0 to 5" or "observations 1, 4 and 6"."""
    if len(indices) == 1:
        return f"{noun} {indices[0]}"
    if len(indices) > 2 and indices == list(range(indices[0], indices[-1] + 1)):
        return f"{noun}s {indices[0]} to {indices[-1]}"
    words = [str(index) for index in indices[:MOST_LISTED]]
    if len(indices) > MOST_LISTED:
        words.append(f"{len(indices) - MOST_LISTED} more")
    return f"{noun}s {', '.join(words[:-1])} and {words[-1]}"

"""A tally as the curves of one summary."""

from __future__ import annotations

from typing import Any, Mapping, Sequence

from .outcomes import Endings, Role, doubt, roles_by_reward, roles_in_survival, shows_a_goal

# These three go on with a label.
ENDING = "Watch/Ending/"
RETURN = "Watch/Ending Return/"
PART = "Watch/Reward/"
# The tags of what a tally has for each ending, by its field. Summaries pool them as means over that ending's episodes.
BY_ENDING = {
    "returns": RETURN,
    "last_rewards": "Watch/Last Reward/",
    "last_spreads": "Watch/Last Reward Spread/",
    "timed": "Watch/At Time Limit/",
}
EPISODES = "Watch/Episodes"
DECISIONS = "Watch/Episode Decisions"
SUCCESS = "Watch/Success Rate"
STEP_REWARD = "Watch/Step Reward"
STEP_NOISE = "Watch/Step Reward Noise"
# What a game records under the first is a part that it has named itself, and gets the second before its label.
OWN_TAG = "Reward/"
OWN = "own/"
MOST_OWN = 20


def own_parts(recorded: Mapping[str, Sequence[float]], methods: Mapping[str, Any]) -> dict[str, float]:
    """The sum of each part that the game has recorded since the last summary.

    `MostRecent` keeps only the last value, which gives none.
    """
    tags = sorted(tag for tag in recorded if tag.startswith(OWN_TAG) and methods[tag].name != "MOST_RECENT")
    return {tag[len(OWN_TAG) :]: float(sum(recorded[tag])) for tag in tags[:MOST_OWN]}


def tagged(tally: dict[str, Any] | None, own: Mapping[str, float], goal: str, logged: set[str]) -> dict[str, float]:
    """A tally as the scalars to log in one summary, by tag.

    `own` is for one decision. A share or a part that was `logged` before is 0 when it does not come.

    With no `goal`, success is told by the user's words or the game's source, which only the watcher has.
    """
    if not tally:
        return {}
    found = {ENDING + label: share for label, share in tally["shares"].items()}
    found.update({PART + label: part for label, part in tally["parts"].items()})
    found.update({PART + OWN + name: part * tally["decisions"] for name, part in own.items()})
    logged.update(found)
    rate = _success_rate(tally, goal, logged) if goal else None
    if rate is not None:
        found[SUCCESS] = rate
    for field, prefix in BY_ENDING.items():
        # A graph that would only ever be 0 is left out.
        found.update({prefix + label: mean for label, mean in tally[field].items() if mean or field != "timed"})
    return {
        **dict.fromkeys(sorted(logged), 0.0),
        **found,
        DECISIONS: tally["decisions"],
        STEP_REWARD: tally["step_reward"],
        STEP_NOISE: tally["noise"],
        # Last, so that a reader who has this has the rest.
        EPISODES: tally["episodes"],
    }


def _success_rate(tally: dict[str, Any], goal: str, logged: set[str]) -> float | None:
    """The share of these episodes that succeeded. None until one has, and where the rewards leave that in doubt."""
    endings = Endings(**{field: tally[field] for field in Endings._fields})
    labels = sorted(tag[len(ENDING) :] for tag in logged if tag.startswith(ENDING))
    roles = roles_by_reward(labels, endings)
    if goal == "survive":
        roles = roles_in_survival(roles)
    if doubt(roles, endings.shares) or not shows_a_goal(roles, endings):
        return None
    return sum(share for label, share in endings.shares.items() if roles[label] is Role.GOAL)

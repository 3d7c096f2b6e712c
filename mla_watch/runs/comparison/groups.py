"""Groups of runs that differ only in their seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mla_watch.measures.statistics import (
    LEAST_RUNS,
    beats,
    bootstrap_interval,
    interquartile_mean,
    probability_of_improvement,
)
from mla_watch.model.wording import number, plural


@dataclass(frozen=True)
class GroupFacts:
    """`probability_of_improvement` has, for each other group, the chance that a run of this one beats one of that."""

    name: str
    runs: int
    interquartile_mean: float
    interval: tuple[float, float] | None
    probability_of_improvement: Mapping[str, float]


def judge_groups(
    scores: Mapping[str, Sequence[float]], sign: int = 1
) -> tuple[tuple[GroupFacts, ...], str | None, str]:
    """The groups best first, the winner if there is one, and a sentence on it."""
    merits = {name: [sign * score for score in values] for name, values in scores.items() if values}
    groups = sorted(
        (
            GroupFacts(
                name,
                len(own),
                interquartile_mean(scores[name]),
                bootstrap_interval(scores[name]) if len(own) > 1 else None,
                {other: probability_of_improvement(own, theirs) for other, theirs in merits.items() if other != name},
            )
            for name, own in merits.items()
        ),
        key=lambda group: -sign * group.interquartile_mean,
    )
    if len(groups) < 2:
        return tuple(groups), None, "There is nothing to compare: fewer than two groups have a score."
    leader, second = groups[:2]
    gap = number(abs(leader.interquartile_mean - second.interquartile_mean))
    if (smallest := min(groups, key=lambda group: group.runs)).runs < LEAST_RUNS:
        return (
            tuple(groups),
            None,
            (
                f"Too few seeds to name a winner: {smallest.name} has {plural(smallest.runs, 'run')}, and it takes "
                f"{LEAST_RUNS} or more in each group. {leader.name} leads by {gap}."
            ),
        )
    if unbeaten := [group for group in groups[1:] if not beats(merits[leader.name], merits[group.name])]:
        more = (
            "That is too few seeds to show any but a large difference." if smallest.runs < 5 else "More seeds may tell."
        )
        return (
            tuple(groups),
            None,
            (
                f"No winner: {leader.name} leads by {gap}, but seeds alone may explain its lead over "
                f"{unbeaten[0].name}. "
                f"{smallest.name} has {smallest.runs} runs. {more}"
            ),
        )
    chance = leader.probability_of_improvement[second.name]
    return (
        tuple(groups),
        leader.name,
        (
            f"{leader.name} wins: it leads {second.name} by {gap}, more than seeds explain, "
            f"and one of its runs beats one of those {chance:.0%} of the time."
        ),
    )

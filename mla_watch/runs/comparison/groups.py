"""Groups of runs that differ only in their seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mla_watch.measures.statistics import (
    LEAST_RUNS,
    beats,
    bootstrap_interval,
    interquartile_mean,
    probability_of_improvement,
)
from mla_watch.model.wording import number, plural

# With fewer runs in a group, only a large difference can show.
FEW_RUNS = 5


@dataclass(frozen=True)
class GroupFigures:
    """One group in a comparison."""

    name: str
    runs: int
    interquartile_mean: float
    interval: tuple[float, float] | None
    # For each other group, the chance that a run of this one beats one of that.
    probability_of_improvement: Mapping[str, float]


class Decision(NamedTuple):
    """The groups best first, the winner if there is one, and the conclusion in words."""

    groups: tuple[GroupFigures, ...]
    winner: str | None
    conclusion: str


def judge_groups(scores: Mapping[str, Sequence[float]], sign: int = 1) -> Decision:
    """Ranks groups by the scores of their runs, and names the winner if there is one.

    A group wins only if seeds do not explain its lead over any other. `sign` is -1 if lower is better.
    """
    merits = {name: [sign * score for score in values] for name, values in scores.items() if values}
    figures = (_figures(name, scores[name], merits) for name in merits)
    groups = tuple(sorted(figures, key=lambda group: -sign * group.interquartile_mean))
    if len(groups) < 2:
        return Decision(groups, None, "There is nothing to compare: fewer than two groups have a score.")

    leader, second = groups[:2]
    gap = number(abs(leader.interquartile_mean - second.interquartile_mean))
    smallest = min(groups, key=lambda group: group.runs)
    if smallest.runs < LEAST_RUNS:
        conclusion = (
            f"Too few seeds to name a winner: {smallest.name} has {plural(smallest.runs, 'run')}, and it takes "
            f"{LEAST_RUNS} or more in each group. {leader.name} leads by {gap}."
        )
        return Decision(groups, None, conclusion)

    unbeaten = [group for group in groups[1:] if not beats(merits[leader.name], merits[group.name])]
    if unbeaten:
        outlook = "More seeds may tell."
        if smallest.runs < FEW_RUNS:
            outlook = "That is too few seeds to show any but a large difference."
        conclusion = (
            f"No winner: {leader.name} leads by {gap}, but seeds alone may explain its lead over {unbeaten[0].name}. "
            f"{smallest.name} has {smallest.runs} runs. {outlook}"
        )
        return Decision(groups, None, conclusion)

    conclusion = (
        f"{leader.name} wins: it leads {second.name} by {gap}, more than seeds explain, "
        f"and one of its runs beats one of those {leader.probability_of_improvement[second.name]:.0%} of the time."
    )
    return Decision(groups, leader.name, conclusion)


def _figures(name: str, scores: Sequence[float], merits: Mapping[str, Sequence[float]]) -> GroupFigures:
    """One group's interquartile mean, its interval, and its chance to beat each other group.

    `merits` has the scores of all groups, signed so that higher is better.
    """
    return GroupFigures(
        name=name,
        runs=len(scores),
        interquartile_mean=interquartile_mean(scores),
        interval=bootstrap_interval(scores) if len(scores) > 1 else None,
        probability_of_improvement={
            other: probability_of_improvement(merits[name], theirs) for other, theirs in merits.items() if other != name
        },
    )

"""How episodes end, allowing for those that still run: the Aalen-Johansen estimate over an episode's age.

Short episodes end first, so a plain count of those that have ended favours them.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Iterable, NamedTuple

# The label of the episodes that have outlasted all that ended.
STILL_RUNNING = "still running"
# Rarer episodes than this share do not count as the long ones.
LONG_TAIL = 0.05


class Incidence(NamedTuple):
    """The chance of each ending, by its label. With that of `STILL_RUNNING` they sum to 1."""

    shares: dict[str, float]
    # The age, in decisions, by which nearly all episodes have ended, both by the estimate and by the count.
    long_age: int


class LifeTable:
    """Counts the episodes of a stretch of play by their age in decisions."""

    def __init__(self) -> None:
        # By age and label.
        self._ended: Counter[tuple[int, str]] = Counter()
        self._censored: Counter[int] = Counter()

    @property
    def episodes(self) -> int:
        """How many episodes have ended."""
        return sum(self._ended.values())

    def end(self, age: int, label: str) -> None:
        self._ended[age, label] += 1

    def censor(self, ages: Iterable[int]) -> None:
        """Count episodes that were seen to reach these ages, and no further."""
        self._censored.update(ages)

    def include(self, other: LifeTable) -> None:
        """Add the episodes of a neighbouring stretch."""
        self._ended.update(other._ended)
        self._censored.update(other._censored)

    def incidence(self, ages_at_start: Iterable[int] = ()) -> Incidence:
        """The chance of each ending, for an episode that is played as in this stretch.

        `ages_at_start` are those of the episodes under way when it began, which count only from there on.
        """
        endings: dict[int, dict[str, int]] = defaultdict(dict)
        leaving = Counter(self._censored)
        leaving.subtract(Counter(ages_at_start))
        for (age, label), count in self._ended.items():
            endings[age][label] = count
            leaving[age] += count

        shares: dict[str, float] = defaultdict(float)
        at_risk = sum(leaving.values())
        surviving = 1.0
        long_age = 0
        longer = episodes = self.episodes
        for age in sorted(leaving):
            if age in endings:
                if surviving > LONG_TAIL or longer > LONG_TAIL * episodes:
                    long_age = age
                ended = sum(endings[age].values())
                longer -= ended
                weight = surviving / max(at_risk, ended)
                for label, count in endings[age].items():
                    shares[label] += weight * count
                surviving = weight * max(at_risk - ended, 0)
            at_risk -= leaving[age]
        shares[STILL_RUNNING] = surviving
        return Incidence(dict(shares), long_age)

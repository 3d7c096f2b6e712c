"""Statistics of the episodes that a model played."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

LEVEL = 0.05
# With fewer, episodes that happen to agree would look like certainty.
LEAST_TRIALS = 5
ENDINGS = ("positive_reward", "negative_reward", "no_reward", "max_step", "cut_off")


@dataclass(frozen=True)
class Episode:
    reward: float
    group_reward: float
    length: int
    ending: str
    # The same for teammates whose episodes ended together.
    group: str | None
    # Of each decision.
    rewards: Sequence[float] = ()


@dataclass(frozen=True)
class Estimate:
    """A mean, with its standard error over `trials` independent trials."""

    mean: float
    error: float
    trials: int

    @property
    def interval(self) -> tuple[float, float] | None:
        if self.trials < 2:
            return None
        reach = _t(self.trials - 1) * self.error
        return self.mean - reach, self.mean + reach

    def differs_from(self, other: "Estimate") -> bool:
        """By Welch's two-sided test."""
        if min(self.trials, other.trials) < LEAST_TRIALS or math.isclose(self.mean, other.mean, rel_tol=1e-6):
            return False
        if not (error := math.hypot(self.error, other.error)):
            return True
        freedom = 1 / sum((each.error / error) ** 4 / (each.trials - 1) for each in (self, other))
        return abs(self.mean - other.mean) > _t(freedom) * error


def mean_reward(episodes: Sequence[Episode], with_group: bool) -> Estimate:
    """The error is cluster-robust: a group's episodes are one trial."""
    rewards = [episode.reward + episode.group_reward * with_group for episode in episodes]
    mean = fmean(rewards)
    residuals: dict[object, float] = defaultdict(float)
    for index, (episode, reward) in enumerate(zip(episodes, rewards, strict=True)):
        residuals[episode.group or index] += reward - mean
    trials = len(residuals)
    error = math.hypot(*residuals.values()) * math.sqrt(trials / max(1, trials - 1)) / len(episodes)
    return Estimate(mean, error, trials)


def count_endings(episodes: Sequence[Episode]) -> dict[str, int]:
    counts = Counter(episode.ending for episode in episodes)
    return {ending: counts[ending] for ending in ENDINGS}


def _t(freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - LEVEL / 2))

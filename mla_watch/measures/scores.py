"""Statistics of the episodes that a model played."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

# Intervals and tests are at 95%.
LEVEL = 0.05
# With fewer, episodes that happen to agree would look like certainty.
LEAST_TRIALS = 5


@dataclass(frozen=True)
class Episode:
    """One episode that a model played."""

    reward: float
    group_reward: float
    length: int
    ended_by: Literal["game", "max_step", "cut_off"]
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
        """The 95% interval of the mean. None with one trial."""
        if self.trials < 2:
            return None
        reach = _critical_t(self.trials - 1) * self.error
        return self.mean - reach, self.mean + reach

    def differs_from(self, other: "Estimate") -> bool:
        """Whether the means differ by more than chance, by Welch's two-sided test."""
        if min(self.trials, other.trials) < LEAST_TRIALS or math.isclose(self.mean, other.mean, rel_tol=1e-6):
            return False
        error = math.hypot(self.error, other.error)
        if not error:
            return True
        freedom = 1 / sum((estimate.error / error) ** 4 / (estimate.trials - 1) for estimate in (self, other))
        return abs(self.mean - other.mean) > _critical_t(freedom) * error


def mean_reward(episodes: Sequence[Episode], with_group: bool) -> Estimate:
    """The mean reward of an episode. Its error is cluster-robust: a group's episodes are one trial."""
    if with_group:
        rewards = [episode.reward + episode.group_reward for episode in episodes]
    else:
        rewards = [episode.reward for episode in episodes]
    mean = fmean(rewards)
    residuals: dict[object, float] = defaultdict(float)
    for index, (episode, reward) in enumerate(zip(episodes, rewards, strict=True)):
        residuals[episode.group or index] += reward - mean
    trials = len(residuals)
    error = math.hypot(*residuals.values()) * math.sqrt(trials / max(1, trials - 1)) / len(episodes)
    return Estimate(mean, error, trials)


def _critical_t(freedom: float) -> float:
    """The value of Student's t beyond which a two-sided test is significant."""
    # Imported late, as SciPy is slow to load.
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - LEVEL / 2))

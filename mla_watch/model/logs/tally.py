"""How some episodes ended and what they earned, by value. The ledger in `in_trainer` counts and labels it."""

from dataclasses import dataclass, field

# Shares of fewer episodes than this are rough.
FEW_EPISODES = 50


@dataclass(frozen=True)
class Tally:
    """The endings and reward parts of some episodes together."""

    episodes: float
    # The mean length of an episode.
    decisions: float
    # By the label of an ending: its share of the episodes, and their mean reward.
    shares: dict[str, float]
    returns: dict[str, float]
    # By the label of a part: what it adds to an episode.
    parts: dict[str, float] = field(default_factory=dict)
    # What a decision earns when nothing happens, and how far a computed reward may move that.
    step_reward: float = 0
    noise: float = 0
    # By the label of an ending: the mean reward of its last decision, and that reward's standard deviation.
    # Empty in the records of releases that did not cluster endings.
    last_rewards: dict[str, float] = field(default_factory=dict)
    last_spreads: dict[str, float] = field(default_factory=dict)
    # By the label of an ending: the share of its episodes that ended at a length which none outlasts.
    timed: dict[str, float] = field(default_factory=dict)
    # The share of episodes that have outlasted all that ended. `shares` add up to the rest.
    unfinished: float = 0
    # Whether the shares allow for episodes that are still running.
    is_estimate: bool = False
    # The first and the last step of these episodes, where those are known.
    steps: tuple[int, int] | None = None

    @property
    def is_few(self) -> bool:
        return self.episodes < FEW_EPISODES

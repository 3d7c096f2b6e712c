"""How some episodes ended and what they earned, by value. `in_trainer/inspection/ledger.py` counts and labels it."""

from dataclasses import dataclass, field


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

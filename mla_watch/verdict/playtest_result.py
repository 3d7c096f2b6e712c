"""What a playtest found."""

from dataclasses import dataclass
from typing import Literal

from mla_watch.measures.breakdown import Breakdown
from mla_watch.model.finding import Finding
from mla_watch.model.playtest import Speed

WORTH_IT = 0.9


@dataclass(frozen=True)
class TriedAction:
    # What the script reads it into, or else its slot.
    name: str
    slot: str
    # None if that is not settled.
    has_effect: bool | None
    tries: int
    changes: tuple[str, ...] = ()
    # Such as "while throttle is not 0".
    condition: str = ""
    has_stopped: bool = False


@dataclass(frozen=True)
class Baseline:
    """Random play, or doing nothing."""

    decisions: int
    reward_per_decision: float
    # Of whole episodes.
    breakdown: Breakdown | None
    # None if too few episodes ended to stand for the rest.
    reward_per_episode: float | None
    # With each agent's first episode, which may be part of one: good for counting endings, and not for their returns.
    all_endings: Breakdown | None = None


@dataclass(frozen=True)
class TriedBehavior:
    name: str
    agents: int
    decisions: int
    actions: tuple[TriedAction, ...]
    random: Baseline | None
    idle: Baseline | None
    # For each that was tried, whether it plays as time scale 1 does. None if that is not settled.
    plays_the_same: dict[float, bool | None]
    problems: tuple[Finding, ...]


@dataclass(frozen=True)
class Playtest:
    game: str
    ending: Literal["finished", "stopped", "failed"]
    behaviors: tuple[TriedBehavior, ...]
    # Only where higher time scales were tried.
    speeds: tuple[Speed, ...] = ()
    failure: str = ""

    @property
    def fastest(self) -> Speed | None:
        """Of those up to which every behavior plays as at 1."""
        same = []
        for speed in sorted(self.speeds, key=lambda each: each.time_scale):
            if speed.time_scale > 1 and not all(each.plays_the_same.get(speed.time_scale) for each in self.behaviors):
                break
            same.append(speed)
        best = max((each.decisions_per_second for each in same), default=0)
        # A higher time scale is a risk, which a gain within the noise of the clock is not worth.
        return next((each for each in same if each.decisions_per_second >= WORTH_IT * best), None)

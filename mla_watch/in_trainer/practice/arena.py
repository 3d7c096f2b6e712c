"""The task: each agent walks to a goal, and is rewarded for getting there soon."""

from __future__ import annotations

import math
import random
from dataclasses import dataclass, field

DEFAULT_GOAL_DISTANCE = 0.6
MOVES = ((1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0))
GOAL_RADIUS = 0.2
STRIDE = 0.1
MAX_DECISIONS = 25
STEP_COST = 0.01
LEDGE_MARGIN = 0.15


@dataclass
class Walker:
    """One agent's episode. `x` and `y` point from the agent to its goal."""

    episode_id: int
    x: float
    y: float
    decisions: int = 0
    start: tuple[float, float] = field(init=False)

    def __post_init__(self) -> None:
        self.start = self.x, self.y

    @classmethod
    def spawn(cls, episode_id: int, goal_distance: float, rng: random.Random) -> Walker:
        angle = rng.uniform(0, 2 * math.pi)
        return cls(episode_id, goal_distance * math.cos(angle), goal_distance * math.sin(angle))

    @property
    def distance(self) -> float:
        return math.hypot(self.x, self.y)

    @property
    def arrived(self) -> bool:
        return self.distance < GOAL_RADIUS

    @property
    def out_of_time(self) -> bool:
        return self.decisions >= MAX_DECISIONS

    @property
    def past_ledge(self) -> bool:
        return self.distance > math.hypot(*self.start) + LEDGE_MARGIN

    def move(self, right: float, up: float) -> None:
        self.x -= STRIDE * max(-1.0, min(1.0, right))
        self.y -= STRIDE * max(-1.0, min(1.0, up))
        self.decisions += 1

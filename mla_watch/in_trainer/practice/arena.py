"""The task: each agent walks to a goal, and is rewarded for getting there soon."""

from __future__ import annotations

import math
import random

DEFAULT_GOAL_DISTANCE = 0.6
MOVES = ((1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0))
GOAL_RADIUS = 0.2
LEDGE_MARGIN = 0.15
# These three are in physics steps.
STRIDE = 0.02
STEP_COST = 0.002
TIME_LIMIT = 125


class Walk:
    """One agent's episode. `x` and `y` point from the agent to its goal."""

    def __init__(self, goal_distance: float, rng: random.Random) -> None:
        angle = rng.uniform(0, 2 * math.pi)
        self.start = self.x, self.y = goal_distance * math.cos(angle), goal_distance * math.sin(angle)
        self.steps = 0
        # Where in the arena it begins, which says nothing of where the goal is.
        self._origin = rng.uniform(-1, 1), rng.uniform(-1, 1)
        # A bush looks like the goal from afar, and can be walked through.
        angle += rng.uniform(0.5, 1.5) * math.pi
        self._bush = goal_distance * math.cos(angle), goal_distance * math.sin(angle)

    @property
    def arrived(self) -> bool:
        return math.hypot(self.x, self.y) < GOAL_RADIUS

    @property
    def out_of_time(self) -> bool:
        return self.steps >= TIME_LIMIT

    @property
    def past_ledge(self) -> bool:
        """Whether the agent is so much further from the goal than at its start that, under `quitting`, it falls."""
        return math.hypot(self.x, self.y) > math.hypot(*self.start) + LEDGE_MARGIN

    def position(self, goal: tuple[float, float]) -> tuple[float, float]:
        """The agent's position in the arena, given the vector from it to the goal."""
        return self._origin[0] + self.start[0] - goal[0], self._origin[1] + self.start[1] - goal[1]

    def bush(self, goal: tuple[float, float]) -> tuple[float, float]:
        """The vector from the agent to the bush, given the vector from it to the goal."""
        return self._bush[0] - self.start[0] + goal[0], self._bush[1] - self.start[1] + goal[1]

    def move(self, right: float, up: float) -> None:
        self.x -= STRIDE * right
        self.y -= STRIDE * up
        self.steps += 1

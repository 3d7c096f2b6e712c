"""What these games share: an agent that notes its endings, and the description of a game."""

import math
import random
from dataclasses import dataclass, field
from typing import Any

from mla_watch.in_trainer.practice.agent import Area

from ..unity import Agent

MAX_STEP = "Max Step"
# By action: stay, right, left, forward, back.
DIRECTIONS = ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1))


@dataclass
class Episode:
    """One episode as it truly went. Its steps count the decisions of all agents, as the trainer's do."""

    first_step: int
    is_last_lesson: bool
    last_step: int = 0
    ending: str = MAX_STEP
    # What the line that ended it gave, and what all lines gave.
    paid: float = 0.0
    total: float = 0.0


@dataclass
class Scene:
    """What the agents of one game share."""

    rng: random.Random
    # The Inspector's values, and the environment parameters.
    settings: dict[str, Any]
    step: int = 0
    ended: list[Episode] = field(default_factory=list)


class Player(Agent):
    """An agent with one discrete branch, which notes each episode."""

    branches = (len(DIRECTIONS),)
    episode: Episode | None = None
    x = 0.0
    z = 0.0

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.rng = scene.rng

    def is_in_last_lesson(self) -> bool:
        return True

    def move(self, action: int, stride: float, drift: float = 0) -> None:
        across, along = DIRECTIONS[action]
        self.x += across * stride + self.rng.uniform(-drift, drift)
        self.z += along * stride + self.rng.uniform(-drift, drift)

    def place_at_random(self, nearest: float, furthest: float) -> None:
        """Start at some distance from the origin, in any direction."""
        angle = self.rng.uniform(0, math.tau)
        distance = self.rng.uniform(nearest, furthest)
        self.x = distance * math.cos(angle)
        self.z = distance * math.sin(angle)

    def distance_to(self, x: float = 0, z: float = 0) -> float:
        return math.hypot(self.x - x, self.z - z)

    def set_reward(self, reward: float) -> None:
        self.reward = reward

    def note_ending(self, ending: str, paid: float) -> None:
        if self.episode:
            self.episode.ending = ending
            self.episode.paid = paid

    def end_with(self, ending: str, reward: float, replaces: bool = False) -> None:
        """`AddReward`, or `SetReward` if it replaces, and then `EndEpisode`."""
        if replaces:
            self.set_reward(reward)
        else:
            self.add_reward(reward)
        self.note_ending(ending, reward)
        self.end_episode()

    def send(self, done: bool = False, max_step_reached: bool = False) -> None:
        # For the trainer an episode begins with its first decision.
        if self.episode:
            self.episode.total += self.reward + self.group_reward
        elif not done:
            self.episode = Episode(self.scene.step, self.is_in_last_lesson())
        if not done:
            self.scene.step += 1
        elif self.episode:
            self.episode.last_step = self.scene.step
            self.scene.ended.append(self.episode)
            self.episode = None
        super().send(done, max_step_reached)


class Ground(Area):
    """An area with one player. A subclass has a script of its own name, which gives the rewards."""

    def __init__(self, scene: Scene, player: type[Player]) -> None:
        super().__init__(*self.make_players(scene, player))
        self.scene = scene

    def make_players(self, scene: Scene, player: type[Player]) -> list[Player]:
        return [player(scene)]

    def set_parameter(self, name: str, value: float) -> None:
        self.scene.settings[name] = value


@dataclass(frozen=True)
class Task:
    """A game. Its script in `scripts/` has the name of its player's class."""

    player: type[Player]
    success: str
    steps: int = 12_500
    area: type[Ground] = Ground
    trainer_type: str = "ppo"
    # Saved in the scene, as the Inspector does.
    fields: dict[str, float] = field(default_factory=dict)
    # What is so in the scene, and no script shows.
    world: dict[str, Any] = field(default_factory=dict)
    environment_parameters: dict[str, Any] = field(default_factory=dict)

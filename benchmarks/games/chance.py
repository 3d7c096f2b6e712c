"""Games of chance whose rewards are known line by line. Each line is played here, and written as C# for its project."""

import random
import struct
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from mla_watch.in_trainer.practice.academy import Academy
from mla_watch.in_trainer.practice.agent import Area

from .unity import Agent, Group, academy_of

AGENTS = 16
MAX_STEP = "Max Step"


@dataclass(frozen=True)
class Line:
    name: str
    # A function is a computed reward. It gets the random numbers and the episode's physics steps.
    value: float | Callable[[random.Random, int], float]
    # In each physics step. 1 is no condition.
    chance: float = 1
    ends: bool = False
    call: str = "AddReward"
    # A condition of `OnActionReceived`, which holds for this many physics steps on average. 0 is a trigger.
    lasts: int = 0
    is_recorded: bool = False
    # The line that pays the other team at the same moment.
    rival: "Line | None" = None
    # How the script writes the value, if not as a number.
    written: str = ""


@dataclass(frozen=True)
class ChanceGame:
    lines: tuple[Line, ...]
    period: int = 5
    max_step: int = 200
    horizon: int = 64
    trainer: dict[str, Any] = field(default_factory=dict)
    is_group: bool = False


def game(*lines: Line, **settings: Any) -> ChanceGame:
    # Never given, so nothing may be traced to it.
    return ChanceGame((*lines, Line("Secret", 0.35, chance=0)), **settings)


def noise(middle: float, spread: float) -> Callable[[random.Random, int], float]:
    return lambda rng, age: rng.gauss(middle, spread)


TIME = Line("time", -1 / 200, written="-1f / MaxStep")
GOAL = Line("Goal", 1, 0.005, True)
WALL = Line("Wall", -1, 0.005, True)
COIN = Line("Coin", 0.2, 0.01)
SELF_PLAY = {"self_play": {"save_steps": 2000, "swap_steps": 1000, "team_change": 1_000_000}}

TRAINED = {
    "one-value-twice": game(TIME, GOAL, WALL, Line("Water", -1, 0.003, True), COIN, Line("Gem", 0.2, 0.004)),
    "computed-steps": game(TIME, Line("progress", noise(0.002, 0.004)), GOAL, WALL),
    "computed-ending": game(TIME, Line("Goal", lambda rng, age: rng.uniform(0.5, 2), 0.006, True), WALL, COIN),
    "recorded": game(TIME, Line("Progress", noise(0.004, 0.004), is_recorded=True), GOAL, WALL),
    "group": game(
        TIME,
        Line("Goal", 2, 0.006, True, "AddGroupReward"),
        Line("Block", 0.5, 0.01, call="AddGroupReward"),
        COIN,
        trainer={"trainer_type": "poca"},
        is_group=True,
    ),
    "self-play": game(Line("Net", 1, 0.006, True, rival=Line("lost", -1)), Line("Ball", 0.1, 0.02), trainer=SELF_PLAY),
    "set-and-mud": game(
        TIME,
        Line("mud", -0.01, 0.02, lasts=15),
        Line("Goal", 1, 0.005, True, "SetReward"),
        Line("Wall", -0.5, 0.005, True, "SetReward"),
    ),
    "together": game(Line("time", -0.001), Line("Goal", 5, 0.0005, True), COIN, max_step=400, horizon=16),
}
# These are only ever played without the trainer.
OTHERS = {
    "period-1": game(TIME, GOAL, WALL, COIN, period=1),
    "period-20": game(TIME, GOAL, WALL, COIN, period=20),
    "odd-max-step": game(Line("time", -1 / 777, written="-1f / MaxStep"), GOAL, WALL, COIN, max_step=777),
    "lasting": game(Line("alive", 0.1), Line("Floor", -1, 0.01, True, "SetReward")),
    "lasting-added": game(Line("alive", 0.1), Line("Floor", -1, 0.01, True)),
    "lasting-set": game(Line("alive", 0.1, call="SetReward"), Line("Floor", -1, 0.01, True, "SetReward")),
    "lasting-only": game(Line("alive", 0.02), Line("Floor", 0, 0.01, True, "EndEpisode")),
    "large": game(
        Line("time", -1), Line("Goal", 1000, 0.005, True), Line("Wall", -250, 0.005, True), Line("Coin", 50, 0.01)
    ),
    "large-and-small": game(Line("time", -0.0001), Line("Goal", 500, 0.005, True), WALL, Line("Coin", 0.01, 0.01)),
    "one-move": game(Line("Goal", 1, 0.4, True), Line("Wall", -0.1, 0.999, True), period=1),
    "two-moves": game(Line("time", -0.01), Line("Goal", 1, 0.08, True), Line("Wall", -1, 0.08, True)),
    "horizon-1": game(TIME, GOAL, WALL, COIN, horizon=1),
    "long": game(Line("time", -0.0002), Line("Goal", 1, 0.0002, True), COIN, max_step=5000),
    "no-step-cost": game(GOAL, WALL, COIN, Line("Fall", 0, 0.003, True, "EndEpisode")),
    "many-events": game(TIME, Line("Food", 1, 0.04), Line("Poison", -1, 0.02), Line("Laser", -0.1, 0.03), max_step=500),
    "checkpoints": game(TIME, Line("Gate", 1, 0.02), Line("Wrong", -1, 0.005), Line("Wall", -0.5, 0.008, True)),
    "many-values": game(
        TIME, GOAL, WALL, *(Line(f"Item{n}", value, 0.004) for n, value in enumerate((0.1, 0.25, 0.6, 2, -0.3)))
    ),
    "time-bonus": game(Line("Goal", lambda rng, age: 1 - age / 200, 0.01, True), WALL),
    "mostly-mud": game(TIME, Line("mud", -0.01, 0.1, lasts=40), GOAL, WALL),
    "two-conditions": game(TIME, Line("mud", -0.01, 0.02, lasts=15), Line("near", 0.003, 0.02, lasts=30), GOAL, WALL),
    "computed-sometimes": game(TIME, Line("near", noise(0.01, 0.003), 0.005, lasts=15), GOAL, WALL),
    "computed-events": game(TIME, Line("Hit", lambda rng, age: -rng.random(), 0.01), GOAL, COIN),
    "computed-and-coins": game(TIME, Line("speed", noise(0.003, 0.002)), GOAL, WALL, COIN),
    "computed-both": game(Line("speed", noise(0.003, 0.002)), Line("Goal", noise(3, 0.5), 0.005, True), WALL),
    "racing": game(
        Line("speed", noise(0.002, 0.001)), Line("Gate", 0.5, 0.01), Line("Wall", -1, 0.0002, True), max_step=5000
    ),
    "rare-goal": game(Line("speed", noise(0, 0.002)), Line("Goal", 1, 0.0003, True), WALL),
    "sum-of-two": game(TIME, WALL, Line("Pit", -0.5, 0.001, True), Line("Coin", 0.5, 0.002)),
    "computed-loudly": game(Line("speed", noise(0.02, 0.02)), GOAL, WALL),
}
GAMES = TRAINED | OTHERS


def single(value: float) -> float:
    return struct.unpack("f", struct.pack("f", value))[0]


class Player(Agent):
    """It tells `on_episode` what each line gave, from the first decision on: the trainer drops what comes before."""

    continuous = 1

    def __init__(self, rules: ChanceGame, rng: random.Random, on_episode: Callable[[dict[str, Any]], None]) -> None:
        self.decision_period = rules.period
        self.max_step = rules.max_step
        self._lines = rules.lines
        self._rng = rng
        self._on_episode = on_episode
        self._pending: Counter[str] = Counter()
        self._parts: Counter[str] | None = None
        self._holding: set[str] = set()
        self.ending = MAX_STEP

    def collect_observations(self) -> list[float]:
        return [self.step_count / self.max_step]

    def on_action_received(self, continuous, discrete) -> None:
        for line in self._lines:
            if line.lasts and self._rng.random() < (1 / line.lasts if line.name in self._holding else line.chance):
                self._holding ^= {line.name}
            if line.chance == 1 or line.name in self._holding:
                self.give(line)

    def give(self, line: Line) -> None:
        value = single(line.value(self._rng, self.step_count) if callable(line.value) else line.value)
        if line.call == "SetReward":
            self.reward = 0
            self._pending = Counter()
        if "Group" in line.call:
            self.group_reward = single(self.group_reward + value)
        else:
            self.reward = single(self.reward + value)
        self._pending[line.name] += value
        if line.is_recorded:
            self.academy.stats.append((f"Reward/{line.name}", value))

    def send(self, done: bool = False, max_step_reached: bool = False) -> None:
        if self._parts is None:
            self._parts = Counter()
        else:
            self._parts.update(self._pending)
        if done:
            ending = MAX_STEP if max_step_reached else self.ending
            self._on_episode({"team": self.team, "ending": ending, "parts": self._parts})
            self._parts = None
        self._pending = Counter()
        super().send(done, max_step_reached)


class Table(Area):
    def __init__(self, rules: ChanceGame, rng: random.Random, *players: Player) -> None:
        super().__init__(*players)
        self._triggers = [line for line in rules.lines if line.chance < 1 and not line.lasts]
        self._rng = rng

    def fixed_update(self) -> None:
        for player in self.agents:
            for line in (trigger for trigger in self._triggers if self._rng.random() < trigger.chance):
                for other in self.agents:
                    if own := line if other is player or "Group" in line.call else line.rival:
                        other.give(own)
                        other.ending = own.name
                if line.ends:
                    for other in self.agents:
                        other.end_episode()
                    return


def make_academy(name: str, seed: int, on_episode: Callable[[dict[str, Any]], None]) -> Academy:
    rules = GAMES[name]
    rng = random.Random(seed)
    areas = []
    size = 2 if rules.is_group or "self_play" in rules.trainer else 1
    for _ in range(AGENTS // size):
        players = [Player(rules, rng, on_episode) for _ in range(size)]
        if rules.is_group:
            Group(players)
        else:
            players[-1].team = size - 1
        areas.append(Table(rules, rng, *players))
    return academy_of(name, areas)

"""A walk along a ledge, with the goal at one end and a drop at the other. Its rewards are read from a C# script.

python -m games.ledge --script=LedgeAgent.cs
"""

import argparse
import random
import re
from pathlib import Path

from mla_watch.in_trainer.practice.academy import Academy
from mla_watch.in_trainer.practice.agent import Area

from .unity import Agent, academy_of, play

AREAS = 8
STRIDE = 0.2
GOAL = 5
DROP = -2


class Walker(Agent):
    space_size = 2
    branches = (3,)
    max_step = 200

    def __init__(self, rewards: list[float], seed: int) -> None:
        self.each_step, self.for_goal, self.for_falling = rewards
        self.rng = random.Random(seed)

    def on_episode_begin(self) -> None:
        self.side = self.rng.choice((-1, 1))
        self.place = self.rng.uniform(-0.5, 0.5)

    def collect_observations(self) -> tuple[float, float]:
        return self.side, self.place / GOAL

    def on_action_received(self, continuous, discrete) -> None:
        self.place += (0, -1, 1)[discrete[0]] * self.side * STRIDE
        self.add_reward(self.each_step)
        if not DROP < self.place < GOAL:
            self.add_reward(self.for_goal if self.place > 0 else self.for_falling)
            self.end_episode()


def main() -> None:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--mlagents-port", type=int, default=5004)
    parser.add_argument("--script", type=Path, required=True)
    options, _ = parser.parse_known_args()
    rewards = [
        float(amount) for amount in re.findall(r"AddReward\((\S+)f\)", options.script.read_text(encoding="utf-8"))
    ]

    def make(seed: int) -> Academy:
        return academy_of("Ledge", [Area(Walker(rewards, seed * AREAS + index)) for index in range(AREAS)])

    play(options.mlagents_port, "Ledge", make)


if __name__ == "__main__":
    main()

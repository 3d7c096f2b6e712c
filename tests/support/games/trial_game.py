"""Runs in the trainer's Python: carts with known actions, in two teams, and hoppers that can hop only once.

With `--round-timer` the game keeps the time of an episode through a reset, as a controller does.
With `--per-frame` a cart's speed goes by the time scale, and with `--leave-after N` the game quits as Play mode does.
"""

import argparse
import random

from practice import client
from practice.interface import Behavior, Report, Sensor, Simulation

CARTS = [Behavior("Car", (Sensor("VectorSensor_size2", (2,)),), 2, (2, 3), team) for team in (0, 1)]
HOPPER = Behavior("Hopper", (Sensor("VectorSensor_size1", (1,)),), branches=(2,))
EPISODE = 25

parser = argparse.ArgumentParser()
parser.add_argument("--mlagents-port", type=int)
parser.add_argument("--per-frame", action="store_true")
parser.add_argument("--round-timer", action="store_true")
parser.add_argument("--leave-after", type=int, default=10**9)
options, _ = parser.parse_known_args()
engine = {"time_scale": 1.0}


class Cart:
    """Throttle, steering that needs it, a spare branch, and a gun whose last choice is always forbidden."""

    mask = (False, False, False, False, True)

    def __init__(self, behavior, chance):
        self.behavior = behavior
        self.chance = chance

    def begin(self):
        self.values = [0.0, 0.0]
        self.cooldown = 0

    def act(self, action):
        throttle, steer = action.continuous_actions
        _, fire = action.discrete_actions
        assert fire != 2
        self.values[0] += 0.04 * throttle * (1 / engine["time_scale"] if options.per_frame else 1)
        self.values[1] += 0.04 * steer * abs(throttle)
        self.cooldown = 5 if fire and self.cooldown <= 0 else self.cooldown - 1
        return 0.1 if self.cooldown == 2 and self.chance.random() < 0.2 else -0.01


class Hopper:
    behavior = HOPPER
    mask = ()
    can_hop = True

    def __init__(self, chance):
        self.chance = chance

    def begin(self):
        self.values = [self.chance.random()]

    def act(self, action):
        hops = action.discrete_actions[0] and self.can_hop
        self.can_hop &= not hops
        self.values[0] = self.chance.random() / 100 + 1 if hops else self.values[0] * 0.8
        return 0


class Trial(Simulation):
    def __init__(self, seed):
        chance = random.Random(seed)
        self.agents = [Cart(CARTS[n % 2], chance) for n in range(16)] + [Hopper(chance) for _ in range(16)]
        self.steps = 0
        self.age = 0

    def set_engine(self, settings):
        engine.update(settings)

    def reset(self):
        if self.age >= EPISODE or not options.round_timer:
            self.age = 0
        for agent in self.agents:
            agent.begin()
        return self.reports([0] * len(self.agents))

    def reports(self, rewards, **ending):
        return [
            Report(agent.behavior, n, [list(agent.values)], reward, action_mask=agent.mask, **ending)
            for n, (agent, reward) in enumerate(zip(self.agents, rewards))  # noqa: B905
        ]

    def step(self, actions):
        self.age = self.age + 1
        self.steps = self.steps + 1
        if self.steps > options.leave_after:
            raise SystemExit
        rewards = [agent.act(actions[n]) for n, agent in enumerate(self.agents)]
        if self.age < EPISODE:
            return self.reports(rewards)
        return self.reports(rewards, done=True, max_step_reached=True) + self.reset()


client.play(options.mlagents_port, "Trial", Trial)

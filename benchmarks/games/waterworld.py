"""PettingZoo's Waterworld: two swimmers eat food and avoid poison. Its range sensors are sent as Unity's rays."""

import numpy as np
from pettingzoo.sisl.waterworld.waterworld_base import WaterworldBase

from mla_watch.in_trainer.practice.agent import Area

from .unity import Agent, RaySensor

# In the order of Waterworld's readings.
TAGS = ("Obstacle", "Wall", "Food", "Poison", "Swimmer")
# Unity has one ray ahead and as many on each side, so their number is odd.
RAYS = 15
MAX_STEP = 500
REWARD_SCALE = 0.1


class Swimmer(Agent):
    space_size = 2
    continuous = 2
    decision_period = 3

    def __init__(self, pond: "Pond", index: int) -> None:
        self._pond = pond
        self._index = index

    def sensor_components(self):
        return [RaySensor(RAYS, TAGS, self._cast)]

    def _cast(self):
        ranges = self._pond.readings()[self._index][: len(TAGS) * RAYS].reshape(len(TAGS), RAYS)
        nearest = zip(ranges.argmin(0).tolist(), ranges.min(0).clip(0, 1).tolist(), strict=True)
        return [(TAGS[kind] if fraction < 1 else None, fraction) for kind, fraction in nearest]

    def collect_observations(self):
        world = self._pond.world
        return world.pursuers[self._index].body.velocity / world.pixel_scale


class Pond(Area):
    def __init__(self, seed: int) -> None:
        super().__init__(Swimmer(self, 0), Swimmer(self, 1))
        self.world = WaterworldBase(n_evaders=3, n_poisons=3, n_coop=1, n_sensors=RAYS, speed_features=False)
        self.world._seed(seed)
        # Sensing is most of its cost, so it is put off from every step until an agent looks.
        self._sense = self.world.observe_list
        self.world.observe_list = lambda: [np.zeros(1)] * len(self.agents)
        self._begin()

    def _begin(self) -> None:
        self.world.reset()
        self._steps = 0
        self._readings = None

    def readings(self):
        self._readings = self._readings or self._sense()
        return self._readings

    def fixed_update(self):
        for index, agent in enumerate(self.agents):
            self.world.step(agent.continuous_actions, index, is_last=agent is self.agents[-1])
        for agent, reward in zip(self.agents, self.world.last_rewards, strict=True):
            agent.add_reward(REWARD_SCALE * float(reward))
        self._steps = self._steps + 1
        self._readings = None
        if self._steps == MAX_STEP:
            for agent in self.agents:
                agent.end_episode(max_step_reached=True)
            self._begin()


make_area = Pond

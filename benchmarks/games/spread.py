"""MPE's Simple Spread: a group of three covers three landmarks for a group reward, and each pays for its collisions."""

from mpe2 import simple_spread_v3

from mla_watch.in_trainer.practice.agent import Area

from .unity import Agent, Group

MAX_STEP = 50
REWARD_SCALE = 0.02


class Particle(Agent):
    # Its last four observations are for speech, which this scenario does not have.
    space_size = 14
    branches = (5,)
    decision_period = 2

    def __init__(self, env, index: int) -> None:
        self._env = env
        self.body = env.world.agents[index]

    def collect_observations(self):
        return self._env.scenario.observation(self.body, self._env.world)[: self.space_size].tolist()


class Field(Area):
    def __init__(self, seed: int) -> None:
        self._env = simple_spread_v3.raw_env()
        self._env.reset(seed=seed)
        super().__init__(*(Particle(self._env, index) for index in range(3)))
        self._group = Group(self.agents)
        self._steps = 0

    def fixed_update(self):
        env = self._env
        for agent in self.agents:
            env._set_action(agent.discrete_actions, agent.body, env.action_spaces[agent.body.name])
        env.world.step()
        self._group.add_group_reward(REWARD_SCALE * float(env.scenario.global_reward(env.world)))
        for agent in self.agents:
            agent.add_reward(REWARD_SCALE * float(env.scenario.reward(agent.body, env.world)))
        self._steps += 1
        if self._steps % MAX_STEP == 0:
            self._group.end_group_episode(max_step_reached=True)
            env.reset()


make_area = Field

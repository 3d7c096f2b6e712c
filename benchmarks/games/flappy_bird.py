"""flappy-bird-gymnasium: a game of survival with no Max Step, in which a bird that flaps at random soon crashes."""

from flappy_bird_gymnasium import FlappyBirdEnv

from mla_watch.in_trainer.practice.agent import Area

from .unity import Agent

REWARD_SCALE = 0.1


class Bird(Agent):
    space_size = 12
    branches = (2,)
    decision_period = 3

    def __init__(self, seed: int) -> None:
        self._env = FlappyBirdEnv(use_lidar=False)
        self._env.reset(seed=seed)

    def on_episode_begin(self):
        self._seen, _ = self._env.reset()

    def collect_observations(self):
        return self._seen.tolist()

    def on_action_received(self, continuous, discrete):
        self._seen, reward, has_crashed, _, _ = self._env.step(discrete[0])
        self.add_reward(reward if has_crashed else REWARD_SCALE * reward)
        if has_crashed:
            self.end_episode()


def make_area(seed: int) -> Area:
    return Area(Bird(seed))

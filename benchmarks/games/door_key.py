"""MiniGrid's DoorKey: fetch the key, open the door, reach the goal. It has a grid sensor, masks and a rare reward."""

from minigrid.core.constants import OBJECT_TO_IDX
from minigrid.envs import DoorKeyEnv

from mla_watch.in_trainer.practice.agent import Area

from .unity import Agent, GridSensor

TAGS = [OBJECT_TO_IDX[name] for name in ("wall", "door", "key", "goal")]
VIEW = 5


class Walker(Agent):
    space_size = 2
    branches = (5,)
    decision_period = 1

    def __init__(self, seed: int) -> None:
        self._env = env = DoorKeyEnv(size=5, agent_view_size=VIEW)
        env.reset(seed=seed)
        self.max_step = env.max_steps
        actions = env.actions
        self._moves = (actions.left, actions.right, actions.forward, actions.pickup, actions.toggle)

    def sensor_components(self):
        return [GridSensor(VIEW, VIEW, TAGS, lambda: self._seen["image"][..., 0])]

    def on_episode_begin(self):
        self._seen, _ = self._env.reset()

    def collect_observations(self):
        door = next(cell for cell in self._env.grid.grid if cell and cell.type == "door")
        return self._env.carrying is not None, door.is_open

    def forbidden_actions(self):
        ahead = getattr(self._env.grid.get(*self._env.front_pos), "type", None)
        return False, False, False, ahead != "key", ahead != "door"

    def on_action_received(self, continuous, discrete):
        self._seen, reward, terminated, _, _ = self._env.step(self._moves[discrete[0]])
        self.add_reward(reward)
        if terminated:
            self.end_episode()


def make_area(seed: int) -> Area:
    return Area(Walker(seed))

"""PettingZoo's Connect Four: two teams in self-play, which decide in turn, with full columns masked."""

from pettingzoo.classic.connect_four.connect_four import raw_env

from mla_watch.in_trainer.practice.agent import Area

from .unity import Agent


class Player(Agent):
    space_size = 6 * 7 * 2
    branches = (7,)
    decision_period = None

    def __init__(self, env, team: int) -> None:
        self._env = env
        self.team = team
        self.name = env.possible_agents[team]

    def collect_observations(self):
        return self._env.observe(self.name)["observation"].ravel().tolist()

    def forbidden_actions(self):
        return [cell != 0 for cell in self._env.board[:7]]

    def on_action_received(self, continuous, discrete):
        # The trainer's reset comes with no action, and column 0 may be full.
        if not self.forbidden_actions()[discrete[0]]:
            self._env.step(discrete[0])


class Table(Area):
    def __init__(self, seed: int) -> None:
        self._env = raw_env()
        self._env.reset(seed=seed)
        super().__init__(Player(self._env, 0), Player(self._env, 1))

    def fixed_update(self):
        env = self._env
        if any(env.terminations.values()):
            for player in self.agents:
                player.add_reward(env.rewards[player.name])
                player.end_episode()
            env.reset()
        self.agents[env.possible_agents.index(env.agent_selection)].request_decision()


make_area = Table

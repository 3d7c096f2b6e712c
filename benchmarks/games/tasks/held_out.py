"""Three games of other kinds, which nothing was tuned on."""

from ..unity import Group
from .task import Ground, Player, Scene, Task


class Collector(Player):
    """Three coins open the door. The script keeps its own timer, and running out of time costs."""

    space_size = 3
    coin_count = 3
    time_limit = 250

    def on_episode_begin(self) -> None:
        self.coins = 0
        self.place_at_random(1.5, 2.5)

    def collect_observations(self) -> tuple[float, float, float]:
        # The origin is the next coin, or the door.
        return self.x, self.z, self.coins / self.coin_count

    def on_action_received(self, continuous, discrete) -> None:
        self.move(discrete[0], stride=0.08)
        self.add_reward(-0.001)
        if self.step_count >= self.time_limit:
            self.end_with("Time", -0.5)
        elif self.distance_to() < 0.8 and self.coins < self.coin_count:
            self.coins += 1
            self.add_reward(0.3)
            self.place_at_random(1.5, 2.5)
        elif self.distance_to() < 0.8:
            self.end_with("Door", 1)


class Lander(Player):
    """Every reward is a `SetReward`, with a Decision Period of 10. A crash costs more the faster it is."""

    space_size = 2
    branches = (2,)
    decision_period = 10
    max_step = 400

    def on_episode_begin(self) -> None:
        self.height = self.rng.uniform(2, 4)
        self.speed = 0.0

    def collect_observations(self) -> tuple[float, float]:
        return self.height / 2, self.speed

    def on_action_received(self, continuous, discrete) -> None:
        self.speed += (-0.03, 0.02)[discrete[0]] + self.rng.gauss(0, 0.01)
        self.height += self.speed * 0.02
        self.set_reward(-0.01 * abs(self.speed))
        if self.height > 6:
            self.end_with("Lost", -1, replaces=True)
        elif self.height <= 0 and self.speed > -0.8:
            self.end_with("Landed", 1, replaces=True)
        elif self.height <= 0:
            self.end_with("Crashed", 0.3 * self.speed, replaces=True)


class Lifter(Player):
    """One of a pair, whose rewards all go to the group."""

    space_size = 2

    def on_episode_begin(self) -> None:
        self.place_at_random(2, 3)

    def collect_observations(self) -> tuple[float, float]:
        return self.x / 2, self.z / 2

    def on_action_received(self, continuous, discrete) -> None:
        self.move(discrete[0], stride=0.08)


class LiftArea(Ground):
    """Both must stand by the crate. When time runs out, the group's episode is interrupted."""

    time_limit = 150
    timer = 0

    def make_players(self, scene: Scene, player: type[Player]) -> list[Player]:
        pair = [player(scene), player(scene)]
        self._group = Group(pair)
        return pair

    def fixed_update(self) -> None:
        self.timer += 1
        self._group.add_group_reward(-0.25 / self.time_limit)
        distances = [player.distance_to() for player in self.agents]
        if max(distances) < 1.5:
            self._end_with("Lifted", 2)
        elif max(distances) > 4.5:
            self._end_with("Pit", -1)
        elif self.timer >= self.time_limit:
            self.timer = 0
            self._group.end_group_episode(max_step_reached=True)

    def _end_with(self, ending: str, reward: float) -> None:
        self.timer = 0
        self._group.add_group_reward(reward)
        for player in self.agents:
            player.note_ending(ending, reward)
        self._group.end_group_episode()


HELD_OUT = {
    "held-out-pickups": Task(Collector, success="Door", steps=10_000),
    "held-out-set-reward": Task(Lander, success="Landed", steps=10_000),
    "held-out-group": Task(Lifter, success="Lifted", steps=7_500, area=LiftArea, trainer_type="poca"),
}

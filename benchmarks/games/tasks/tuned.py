"""The six games that the classifier of endings and the status were tuned on, and two variants that cannot be won."""

from .task import MAX_STEP, Player, Task

EDGE = 5


class Seeker(Player):
    """A goal that is computed: the sooner, the more it pays."""

    space_size = 2
    max_step = 200

    def on_episode_begin(self) -> None:
        self.place_at_random(2.5, 4.5)

    def collect_observations(self) -> tuple[float, float]:
        return self.x / 2, self.z / 2

    def on_action_received(self, continuous, discrete) -> None:
        self.move(discrete[0], stride=0.08)
        self.add_reward(-0.5 / self.max_step)
        if self.distance_to() < 1:
            self.end_with("Target", 1 - self.step_count / self.max_step * 0.5)
        elif max(abs(self.x), abs(self.z)) > EDGE:
            self.end_with("Fell", -1)


class Parker(Player):
    """Shaping that dwarfs the goal. With a kerb around the spot, the car comes near and never parks."""

    space_size = 2
    max_step = 200

    def on_episode_begin(self) -> None:
        self.place_at_random(3, 4.8)
        self.last_distance = self.distance_to()

    def collect_observations(self) -> tuple[float, float]:
        return self.x / 2, self.z / 2

    def on_action_received(self, continuous, discrete) -> None:
        before = self.x, self.z
        self.move(discrete[0], stride=0.08, drift=0.03)
        if self.distance_to() < self.scene.settings.get("kerb", 0):
            self.x, self.z = before
        distance = self.distance_to()
        self.add_reward((self.last_distance - distance) * self.scene.settings["approachReward"])
        self.last_distance = distance
        if distance < 0.6:
            self.end_with("Parked", self.scene.settings["parkReward"])
        elif max(abs(self.x), abs(self.z)) > EDGE:
            self.end_with("Wall", -0.5)


class Balancer(Player):
    """Survival: each step pays, and the only ending in the script is a fall."""

    space_size = 2
    branches = (3,)
    max_step = 250

    def on_episode_begin(self) -> None:
        self.tilt = self.rng.uniform(-0.2, 0.2)
        self.wind = self.rng.uniform(-0.01, 0.01)

    def collect_observations(self) -> tuple[float, float]:
        return self.tilt * 2, self.wind * 50

    def on_action_received(self, continuous, discrete) -> None:
        self.tilt += 0.02 * self.tilt + self.wind + (0, 0.03, -0.03)[discrete[0]] + self.rng.gauss(0, 0.02)
        if abs(self.tilt) > 1:
            self.end_with("Fell", -1, replaces=True)
        else:
            self.add_reward(0.01)


class Crosser(Player):
    """Two failures with one value. The ice makes some falls unavoidable. An exit with no tag is never reached."""

    space_size = 2
    max_step = 200

    def on_episode_begin(self) -> None:
        self.x = self.rng.uniform(-0.5, 0.5)
        self.z = 0.0

    def collect_observations(self) -> tuple[float, float]:
        return self.x, self.z / 2

    def on_action_received(self, continuous, discrete) -> None:
        before = self.z
        self.move(discrete[0], stride=0.06)
        self.x += self.rng.gauss(0, 0.13)
        self.z = max(self.z, -1)
        if self.z > before:
            self.add_reward(0.005)
        if self.z > 3 and self.scene.settings.get("is_exit_tagged", True):
            self.end_with("Exit", 1)
        elif self.x > 1.5:
            self.end_with("Lava", -1)
        elif self.x < -1.5:
            self.end_with("Spikes", -1)


class RopeWalker(Player):
    """Episodes that grow longer: it falls within ten decisions at first, and the far end is a hundred away."""

    space_size = 2
    branches = (3,)
    max_step = 1000

    def on_episode_begin(self) -> None:
        self.x = self.rng.uniform(-0.2, 0.2)
        self.z = 0.0

    def collect_observations(self) -> tuple[float, float]:
        return self.x * 2, self.z / 20

    def on_action_received(self, continuous, discrete) -> None:
        self.x += 0.035 * self.x + (0, 0.04, -0.04)[discrete[0]] + self.rng.gauss(0, 0.03)
        self.z += 0.04
        self.add_reward(0.004 * (1 - abs(self.x)))
        if abs(self.x) > 1:
            self.end_with("Fell", -1)
        elif self.z > 20:
            self.end_with("Platform", 2)


class Putter(Player):
    """A curriculum, in which the hole shrinks."""

    space_size = 2
    max_step = 150
    hole_sizes = (2.0, 1.2, 0.5)

    def is_in_last_lesson(self) -> bool:
        return self.hole_size <= self.hole_sizes[-1]

    def on_episode_begin(self) -> None:
        self.hole_size = self.scene.settings.get("hole_size", self.hole_sizes[-1])
        self.place_at_random(2.5, 4.5)

    def collect_observations(self) -> tuple[float, float]:
        return self.x / 2, self.z / 2

    def on_action_received(self, continuous, discrete) -> None:
        self.move(discrete[0], stride=0.08)
        self.add_reward(-0.002)
        if self.distance_to() < self.hole_size:
            self.end_with("Hole", 1)
        elif max(abs(self.x), abs(self.z)) > EDGE:
            self.end_with("Water", -0.25)


def _hole_lessons() -> dict[str, object]:
    lessons = [{"name": f"Hole{number}", "value": size} for number, size in enumerate(Putter.hole_sizes)]
    for lesson in lessons[:-1]:
        criteria = {"measure": "reward", "behavior": "Putter", "threshold": 0.7, "min_lesson_length": 100}
        lesson["completion_criteria"] = criteria
    return {"hole_size": {"curriculum": lessons}}


PARKING = {"approachReward": 1.0, "parkReward": 0.9}
TUNED = {
    "computed-goal": Task(Seeker, success="Target"),
    "shaped": Task(Parker, success="Parked", fields=PARKING),
    "shaped-blocked": Task(Parker, success="Parked", fields=PARKING, world={"kerb": 1.0}),
    "survival": Task(Balancer, success=MAX_STEP),
    "two-failures": Task(Crosser, success="Exit"),
    "two-failures-untagged": Task(Crosser, success="Exit", world={"is_exit_tagged": False}),
    "longer": Task(RopeWalker, success="Platform", steps=20_000),
    "curriculum": Task(Putter, success="Hole", environment_parameters=_hole_lessons()),
}

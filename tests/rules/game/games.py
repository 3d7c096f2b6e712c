"""Small games that make one mistake each, and good games of the same look."""

import numpy as np

from mla_watch.in_trainer.inspection.sample import SensorSpec
from tests.support.inspection import Roller


class Padded(Roller):
    sensors = (SensorSpec("Vector", (6,)),)

    def observe(self):
        return [np.concatenate([self.place, self.target, [0, 0]])]


class Frozen(Roller):
    def observe(self):
        return [np.concatenate([[0, 0], self.target])]


class BlankCamera(Roller):
    sensors = (SensorSpec("Camera", (3, 20, 20)),)

    def observe(self):
        return [np.zeros((3, 20, 20))]


class Camera(BlankCamera):
    def observe(self):
        picture = np.zeros((3, 20, 20))
        for channel, place in enumerate((self.place, self.target)):
            picture[channel][tuple((10 + 8 * place).clip(0, 19).astype(int))] = 1
        return [picture]


class WorldCoordinates(Roller):
    def observe(self):
        return [300 + 50 * super().observe()[0]]


class Noise(Roller):
    def observe(self):
        return [self.rng.uniform(-1, 1, 4)]


class NoTarget(Roller):
    sensors = (SensorSpec("Vector", (2,)),)

    def reset(self):
        super().reset()
        self.shift = self.rng.uniform(-2, 2, 2)

    def observe(self):
        return [self.place + self.shift]


class Drifting(Roller):
    def move(self, action):
        super().move(self.rng.normal(size=2).clip(-1, 1))


class OneActionUnused(Roller):
    def move(self, action):
        super().move(np.array([action[0], self.rng.normal()]))


class Stuck(Roller):
    def act(self, step):
        return np.array([1.0, self.rng.normal()])


class NoReward(Roller):
    max_step = 10

    def outcome(self):
        return 0, False


class RareHugeReward(Roller):
    def outcome(self):
        reward, is_ended = super().outcome()
        return 2000 if is_ended else reward, is_ended


class NoReset(Roller):
    def outcome(self):
        return -1, True


class OneMove(Roller):
    def outcome(self):
        return float(self.place[0] * self.target[0] > 0), True


class Homing(Roller):
    """It learns to go straight to the target."""

    def act(self, step):
        return (super().act(step) + (step >= 5000) * 5 * (self.target - self.place)).clip(-1, 1)


class OnlyTheGoalEnds(Homing):
    def outcome(self):
        return -0.1, super().outcome()[1]


class NoisyRewards(Homing):
    """From some step on, noise hides the reward for the goal."""

    max_step = 25

    def act(self, step):
        self.noise = 0.5 * (step >= 9000)
        return super().act(step)

    def outcome(self):
        reward, is_ended = super().outcome()
        return reward + self.rng.normal(0, self.noise), is_ended


class Jumping(Roller):
    """It learns to leave the platform."""

    step_reward = -0.1

    def act(self, step):
        return super().act(step) if step < 5000 else (-np.sign(self.target) + self.rng.normal(size=2) / 3)

    def outcome(self):
        return (-0.3, True) if abs(self.place).max() > 1 else super().outcome()


class Loitering(Roller):
    step_reward = 0.1

    def act(self, step):
        return super().act(step) / (1 if step < 5000 else 20)


class Grouped(Roller):
    group_reward = 0.01


class Stacked(Roller):
    """As in Unity, the stack begins each episode as zeros."""

    sensors = (SensorSpec("StackingSensor_size3_VectorSensor_size4", (12,)),)

    def reset(self):
        super().reset()
        self.frames = np.zeros(12)

    def observe(self):
        self.frames = np.concatenate([self.frames[4:], super().observe()[0]])
        return [self.frames]


class FrozenStack(Stacked, Frozen):
    pass


class Rays(Roller):
    """Three rays and two tags, beside the Vector Sensor of size 1 that Unity gives such an agent."""

    sensors = (SensorSpec("Eyes", (12,)), SensorSpec("VectorSensor_size1", (1,)))
    tag = (1, 0)

    def observe(self):
        gaps = (self.target - self.place) @ [[1, 0, -1], [0, 1, 0]]
        return [np.ravel([[*self.tag, 0, gap] if 0 < gap < 1 else [0, 0, 1, 1] for gap in gaps]), np.zeros(1)]


class NoTags(Rays):
    tag = (0, 0)


class TagsOutOfReach(NoTags):
    def outcome(self):
        return self.step_reward, False


class EmptyGrid(Roller):
    sensors = (SensorSpec("Map-OneHot", (3, 8, 8)), *Roller.sensors)

    def observe(self):
        return [np.zeros((3, 8, 8)), *super().observe()]


class IrrelevantBuffer(Roller):
    sensors = (SensorSpec("BufferSensor", (14, 4)), *Roller.sensors)

    def observe(self):
        return [self.rng.normal(size=(14, 4)), *super().observe()]


class PartsOfSteps(Roller):
    """Nothing but the cost of time, of which the last decision has a part."""

    def reset(self):
        super().reset()
        self.age = 0

    def outcome(self):
        self.age += 1
        return self.step_reward * (0.4 if self.age == self.max_step else 1), False


class FlagNotReset(Roller):
    max_step, goals = 200, 0

    def outcome(self):
        self.goals += super().outcome()[1]
        return (5, True) if self.goals > 5 else super().outcome()


class RareFive(Roller):
    def outcome(self):
        reward, is_ended = super().outcome()
        return 5 if is_ended else reward, is_ended


class Changing(Roller):
    step = 0

    def act(self, step):
        self.step += 1
        return super().act(step)

    @property
    def has_changed(self):
        return self.step > 9000


class RewardsStop(Changing):
    def outcome(self):
        reward, is_ended = super().outcome()
        return 0 if self.has_changed else reward, is_ended


class GoalStopsPaying(Changing):
    def outcome(self):
        reward, is_ended = super().outcome()
        return self.step_reward if self.has_changed else reward, is_ended


class EpisodesStop(Changing):
    def outcome(self):
        self.max_step = 0 if self.has_changed else 40
        return super().outcome()[0], super().outcome()[1] and not self.has_changed


class RunsAway(Changing):
    def observe(self):
        return [super().observe()[0] + [0, 5000 * self.has_changed, 0, 0]]


class LearnsToAvoid(Changing):
    """Its only reward is a penalty, which it gets ever more rarely, and then never."""

    def outcome(self):
        return -float(self.rng.random() < 0.5 * 0.999**self.step), False

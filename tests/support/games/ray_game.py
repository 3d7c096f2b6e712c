"""Runs in the trainer's Python: a hunter with rays, a stacked and padded Vector Sensor, masks and mixed actions."""

import itertools
import math
import random
import sys

from practice.client import play
from practice.interface import Behavior, Report, Sensor, Simulation

ANGLES = (-1.2, -0.6, 0, 0.6, 1.2)
STACKED = 3
SPACE_SIZE = 5
MAX_STEP = 60
SENSORS = (
    Sensor("RayPerceptionSensor", (3 * len(ANGLES),)),
    Sensor(f"StackingSensor_size{STACKED}_VectorSensor_size{SPACE_SIZE}", (SPACE_SIZE,), STACKED),
)
# A turn. Stand, walk or dash; dashing needs a rest. A second branch that its mask always decides.
HUNTER = Behavior("Hunter", SENSORS, continuous=1, branches=(3, 2))
IDS = itertools.count()


class Hunter:
    def __init__(self, rng):
        self.id = next(IDS)
        self.steps = 0
        self.rest = 0
        self.frames = [0.0] * (STACKED * SPACE_SIZE)
        self.bearing = rng.uniform(-2, 2)
        self.distance = rng.uniform(0.4, 1)

    def act(self, action):
        choice = action.discrete_actions[0]
        bearing = self.bearing - 0.4 * action.continuous_actions[0]
        ahead = self.distance * math.cos(bearing) - 0.06 * choice
        aside = self.distance * math.sin(bearing)
        self.bearing = math.atan2(aside, ahead)
        self.distance = min(2, math.hypot(ahead, aside))
        self.steps = self.steps + 1
        self.rest = 3 if choice == 2 else max(0, self.rest - 1)

    def report(self, **more):
        hits = [abs(self.bearing - angle) < 0.3 for angle in ANGLES]
        rays = [value for hit in hits for value in (hit, not hit, self.distance / 2 if hit else 1)]
        made = [math.sin(self.bearing), math.cos(self.bearing), self.distance / 2]
        self.frames = self.frames[SPACE_SIZE:] + made + [0.0] * (SPACE_SIZE - len(made))
        mask = [False, False, self.rest > 0, False, True]
        return Report(HUNTER, self.id, [rays, self.frames], action_mask=mask, **more)


class Hunt(Simulation):
    def __init__(self, seed):
        self.rng = random.Random(seed)

    def set_parameter(self, name, value):
        raise KeyError(name)

    def reset(self):
        self.hunters = [Hunter(self.rng) for _ in range(16)]
        return [hunter.report() for hunter in self.hunters]

    def step(self, actions):
        ended = []
        live = []
        for index, hunter in enumerate(self.hunters):
            hunter.act(actions[hunter.id])
            if (has_caught := hunter.distance < 0.2) or hunter.steps >= MAX_STEP:
                ended.append(hunter.report(reward=float(has_caught), done=True, max_step_reached=not has_caught))
                self.hunters[index] = Hunter(self.rng)
            live.append(self.hunters[index].report())
        return ended + live


play(int(sys.argv[sys.argv.index("--mlagents-port") + 1]), HUNTER.name, Hunt)

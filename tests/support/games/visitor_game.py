"""Runs in the trainer's Python: a host that always plays, and a guest that comes and goes as the file `visit` says.

It writes what the trainer sets in the engine to `engine.json`.
"""

import json
import sys
from pathlib import Path

from practice import client
from practice.interface import Behavior, Report, Sensor, Simulation

HOST, GUEST = (Behavior(name, (Sensor("VectorSensor_size1", (1,)),), branches=(2,)) for name in ("Host", "Guest"))
EPISODE = 4
# The step after a reset at which the guest comes, its episodes, and the resets after which it comes at all.
COMES, EPISODES, VISITS = json.loads(Path("visit").read_text()) if Path("visit").exists() else (0, 10**9, 10**9)


class Visit(Simulation):
    def __init__(self, seed):
        self.resets = 0

    def set_engine(self, settings):
        as_lists = {name: value if name == "window" else [value] for name, value in settings.items()}
        Path("engine.json").write_text(json.dumps(as_lists))

    def reset(self):
        self.resets = self.resets + 1
        self.clock = -1
        return self.step({})

    def step(self, actions):
        self.clock += 1
        stay = EPISODES * EPISODE if self.resets <= VISITS else -1
        return reports(HOST, 0, self.clock, self.clock + 1) + reports(GUEST, 1, self.clock - COMES, stay)


def reports(behavior, number, age, stay):
    ending = [Report(behavior, number, [[0.0]], 1.0, done=True)] if 0 < age <= stay and age % EPISODE == 0 else []
    return ending + ([Report(behavior, number, [[age % EPISODE]])] if 0 <= age < stay else [])


client.play(int(sys.argv[sys.argv.index("--mlagents-port") + 1]), "Visit", Visit)

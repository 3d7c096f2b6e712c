"""Runs in the trainer's Python: a host that always plays, and a guest that comes and goes as the file `visit` says.

It writes what the trainer sets in the engine to `engine.json`.
"""

import json
import struct
import sys
import uuid
from pathlib import Path

from practice import client
from practice.interface import Behavior, Report, Sensor

HOST, GUEST = (Behavior(name, (Sensor("VectorSensor_size1", (1,)),), branches=(2,)) for name in ("Host", "Guest"))
ENGINE = uuid.UUID("e951342c-4f7e-11ea-b238-784f4387d1f7").bytes_le
SETTINGS = {0: ("window", "<ii"), 2: ("time_scale", "<f"), 4: ("capture_frame_rate", "<i")}
EPISODE = 4
# The step after a reset at which the guest comes, its episodes, and the resets after which it comes at all.
COMES, EPISODES, VISITS = json.loads(Path("visit").read_text()) if Path("visit").exists() else (0, 10**9, 10**9)


class Visit:
    def __init__(self, seed):
        self.resets = 0

    def reset(self):
        self.resets, self.clock = self.resets + 1, -1
        return self.step({})

    def step(self, actions):
        self.clock += 1
        stay = EPISODES * EPISODE if self.resets <= VISITS else -1
        return reports(HOST, 0, self.clock, self.clock + 1) + reports(GUEST, 1, self.clock - COMES, stay)


def reports(behavior, number, age, stay):
    ending = [Report(behavior, number, [[0.0]], 1.0, done=True)] if 0 < age <= stay and age % EPISODE == 0 else []
    return ending + ([Report(behavior, number, [[age % EPISODE]])] if 0 <= age < stay else [])


def note_engine(data):
    found, offset = {}, 0
    while offset < len(data):
        channel, length = struct.unpack_from("<16si", data, offset)
        if channel == ENGINE and (setting := SETTINGS.get(struct.unpack_from("<i", data, offset + 20)[0])):
            found[setting[0]] = struct.unpack_from(setting[1], data, offset + 24)
        offset += 20 + length
    if found:
        Path("engine.json").write_text(json.dumps(found))
    return ()


client.read_parameters = note_engine
client.play(int(sys.argv[sys.argv.index("--mlagents-port") + 1]), "Visit", Visit)

"""Writes event files as TensorBoard does, and makes curves to put in them."""

import math
import random
import shutil
import struct
from pathlib import Path

import google_crc32c
import pytest
import yaml
from tensorboard.compat.proto import types_pb2
from tensorboard.compat.proto.event_pb2 import Event

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
needs_shared_runs = pytest.mark.skipif(
    not (SHARED / "runs").is_dir(), reason="the public runs are not beside the clone"
)

REWARD = "Environment/Cumulative Reward"
LENGTH = "Environment/Episode Length"
VALUE_LOSS = "Losses/Value Loss"
POLICY_LOSS = "Losses/Policy Loss"
ENTROPY = "Policy/Entropy"
LESSON = "Environment/Lesson Number/size"
EVERY = 1000
FIRST_WALL_TIME = 1.7e9


def record(event):
    """The bytes that TensorBoard's writer gives. That one works out its checksums in Python, which is slow."""
    payload = event if isinstance(event, bytes) else event.SerializeToString()
    length = struct.pack("<Q", len(payload))
    return length + _checksum(length) + payload + _checksum(payload)


def _checksum(data):
    crc = google_crc32c.value(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def scalar(tag, step, value, wall_time=None):
    wall_time = FIRST_WALL_TIME + step / 100 if wall_time is None else wall_time
    return record(Event(wall_time=wall_time, step=step, summary={"value": [{"tag": tag, "simple_value": value}]}))


def histogram(tag, step, values):
    bars = {"min": min(values), "max": max(values), "num": len(values), "sum": sum(values)}
    bars["sum_squares"] = sum(value**2 for value in values)
    return record(Event(wall_time=FIRST_WALL_TIME, step=step, summary={"value": [{"tag": tag, "histo": bars}]}))


def text(tag, content):
    tensor = {"dtype": types_pb2.DT_STRING, "string_val": [content.encode()]}
    return record(Event(wall_time=FIRST_WALL_TIME, summary={"value": [{"tag": tag, "tensor": tensor}]}))


def settings_text(settings, depth=0):
    """As ML-Agents logs a behavior's settings."""
    return "\n".join(
        f"\t{'  ' * depth}{key}:\t"
        + (f"\n{settings_text(value, depth + 1)}" if isinstance(value, dict) else str(value))
        for key, value in settings.items()
    )


def ppo(max_steps=60_000, **more):
    tuning = {"batch_size": 128, "buffer_size": 1000, "learning_rate": 3e-4, "beta": 1e-3} | more.pop("tuning", {})
    return {"trainer_type": "ppo", "hyperparameters": tuning, "max_steps": max_steps, "summary_freq": EVERY} | more


def log_bytes(curves, settings=None, first=1, every=EVERY):
    """Point i of each curve goes to step (first + i) * every. None leaves the point out."""
    data = [record(Event(wall_time=FIRST_WALL_TIME, file_version="brain.Event:2"))]
    if settings:
        data.append(text("Hyperparameters/text_summary", settings_text(settings)))
    for index in range(max(map(len, curves.values()), default=0)):
        for tag, values in curves.items():
            if index < len(values) and values[index] is not None:
                data.append(scalar(tag, (first + index) * every, values[index]))
    return b"".join(data)


def write_log(folder, data, launch=1):
    path = Path(folder) / f"events.out.tfevents.{1_700_000_000 + launch}.host.1.0"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def write_run(run_id, curves, settings=None, behavior="Seeker", config=None, launch=1, root="results", **log):
    run = Path(root, run_id)
    (run / "run_logs").mkdir(parents=True, exist_ok=True)
    if config:
        (run / "configuration.yaml").write_text(yaml.safe_dump(config))
    return write_log(run / behavior, log_bytes(curves, ppo() if settings is None else settings, **log), launch)


def recorded_run(name):
    """Unpacks a real run from tests/fixtures/runs into `results`, and gives its run-id."""
    shutil.unpack_archive(ROOT / f"tests/fixtures/runs/{name}.zip", Path("results", name))
    return name


def noisy(values, spread=0.02, seed=0):
    rng = random.Random(seed)
    return [value + rng.gauss(0, spread) for value in values]


def line(start, end, count=60):
    return [start + (end - start) * index / (count - 1) for index in range(count)]


def learning(count=60, start=0.0, end=0.9):
    """Rises in the first third, then holds."""
    return [start + (end - start) / (1 + math.exp(5 - 30 * index / count)) for index in range(count)]


def healthy(count=60, seed=0, top=0.9):
    hump = [0.01 + 0.1 * math.exp(-((6 * index / count - 1) ** 2)) for index in range(count)]
    return {
        ENTROPY: line(1.4, 0.5, count),
        LENGTH: noisy(learning(count, 50, 10), 0.5, seed),
        REWARD: noisy(learning(count, end=top), seed=seed),
        VALUE_LOSS: noisy(hump, 0.0005, seed),
    }


def flat(count=60, seed=0):
    return healthy(count, seed) | {REWARD: noisy([0.1] * count, seed=seed)}


def collapsed(count=60, seed=0):
    """Reward falls two thirds of the way through."""
    kept = count * 2 // 3
    return healthy(count, seed) | {REWARD: noisy(learning(count)[:kept] + [0.1] * (count - kept), seed=seed)}


def curriculum(*thresholds, measure="reward", behavior="Seeker"):
    criteria = [{"measure": measure, "behavior": behavior, "threshold": value} for value in thresholds]
    lessons = [{"name": f"L{i}", "value": i, "completion_criteria": entry} for i, entry in enumerate(criteria)]
    return {"environment_parameters": {"size": {"curriculum": [*lessons, {"name": "Last", "value": 9}]}}}

"""Runs in the trainer's Python: the practice game with one more sensor, a large one that follows the goal."""

import io
import runpy
import sys

import numpy as np
from PIL import Image
from practice import client

VALUES = 1000
SIDE = 84
MIXTURES = np.random.default_rng(0).normal(size=(VALUES - 2, 2))


def add_values(info, goal):
    info.observations.add(name="Wide", shape=[len(MIXTURES)]).float_data.data.extend(np.sin(MIXTURES @ goal).tolist())


def add_camera(info, goal):
    picture = Image.new("RGB", (SIDE, SIDE))
    png = io.BytesIO()
    x, y = (int(SIDE / 2 + SIDE / 3 * coordinate) for coordinate in goal)
    picture.paste("white", (x - 4, y - 4, x + 4, y + 4))
    picture.save(png, "PNG")
    info.observations.add(compressed_data=png.getvalue(), **client._layout(CAMERA))


CAMERA = client.Sensor("Camera", (SIDE, SIDE, 3), is_camera=True, channel_mapping=(0, 1, 2))
add_sensor = {"wide": add_values, "camera": add_camera}[sys.argv.pop(1)]
add_agent = client._add_agent


def add_larger_agent(infos, report, layouts):
    add_agent(infos, report, layouts)
    add_sensor(infos[-1], report.observations[0])


client._add_agent = add_larger_agent
runpy.run_module("practice", run_name="__main__")

"""Runs in the trainer's Python: the practice game, with its messages altered on the way out."""

import importlib
import io
import os
import sys
from pathlib import Path

from PIL import Image


def infinite(message, info):
    info.observations[0].float_data.data[0] = float("inf")


def camera(side, shape):
    image = io.BytesIO()
    Image.new("RGB", (side, side)).save(image, "PNG")
    return lambda message, info: info.observations.add(
        shape=shape,
        compression_type=1,
        compressed_data=image.getvalue(),
        dimension_properties=[2, 2, 1] if shape[-1] == 3 else [1, 2, 2],
    )


def leaves(message, info):
    """As Unity does when Play mode ends."""
    if os.path.exists("leave"):
        message.header.status = 400


ODDITIES = {
    "infinite": infinite,
    "small-camera": camera(16, [3, 16, 16]),
    "old-camera": camera(84, [84, 84, 3]),
    "leaves": leaves,
}


def play(oddity):
    sys.path.insert(0, str(Path(__file__).parents[3] / "mla_watch/in_trainer"))
    client = importlib.import_module("practice.client")
    del sys.path[0]
    plain_encode = client._Player._encode

    def altered_encode(player, reports):
        message = plain_encode(player, reports)
        for infos in message.unity_output.rl_output.agentInfos.values():
            for info in infos.value:
                ODDITIES[oddity](message, info)
        return message

    client._Player._encode = altered_encode
    importlib.import_module("practice.__main__").main()

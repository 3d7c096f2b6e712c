"""Writes small recordings into a folder. It runs in the trainer's Python, which has Unity's messages."""

import random
import sys
from pathlib import Path

from mlagents.trainers.demo_loader import write_demo
from mlagents_envs.communicator_objects.agent_info_action_pair_pb2 import AgentInfoActionPairProto
from mlagents_envs.communicator_objects.brain_parameters_pb2 import BrainParametersProto
from mlagents_envs.communicator_objects.demonstration_meta_pb2 import DemonstrationMetaProto

EPISODE = 20
rng = random.Random(0)


def write(name, steps=1200, sizes=(2,), scale=1, reward=1, choices=(0, 1, 2, 3, 4)):
    pairs = [
        AgentInfoActionPairProto(
            agent_info={
                "done": step % EPISODE == EPISODE - 1,
                "reward": reward * (step % EPISODE == EPISODE - 1),
                "observations": [
                    {
                        "shape": [size],
                        "name": f"VectorSensor_size{size}",
                        "float_data": {"data": [scale * rng.random() for _ in range(size)]},
                    }
                    for size in sizes
                ],
            },
            action_info={"discrete_actions": [rng.choice(choices)]},
        )
        for step in range(steps)
    ]
    path = Path(sys.argv[1], f"{name}.demo")
    path.parent.mkdir(exist_ok=True)
    brain = BrainParametersProto(
        brain_name="Car", action_spec={"num_discrete_actions": 1, "discrete_branch_sizes": [5]}
    )
    write_demo(path, DemonstrationMetaProto(api_version=1, number_steps=steps), brain, pairs)
    return path


sound = write("sound")
write("idle", choices=[0])
write("one way", choices=[2])
write("blind", scale=0)
write("raw", scale=5000, reward=2000)
write("empty", steps=0)
write("torn").write_bytes(sound.read_bytes()[:100] + b"\xff" * 50)
write("mixed/a")
write("mixed/b", sizes=(2, 3), choices=[0])

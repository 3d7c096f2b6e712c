"""Really trains Stable-Baselines3 on CartPole, for tests/fixtures/sb3. Needs stable-baselines3 installed."""

import shutil
import tempfile
from pathlib import Path

from stable_baselines3 import PPO

FIXTURE = Path(__file__).parents[1] / "tests/fixtures/sb3/PPO_1"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        model = PPO("MlpPolicy", "CartPole-v1", n_steps=512, n_epochs=4, seed=1, device="cpu", tensorboard_log=scratch)
        model.learn(20_000)
        model.logger.close()
        (log,) = Path(scratch).glob("*/events.*")
        shutil.rmtree(FIXTURE, ignore_errors=True)
        FIXTURE.mkdir(parents=True)
        # The rest of the name is this computer's.
        shutil.copyfile(log, FIXTURE / ".".join([*log.name.split(".")[:4], "host"]))

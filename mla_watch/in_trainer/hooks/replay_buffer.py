"""Keeps a torn replay buffer from failing every resume."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any

from .hook import Hook, Settings


def survive_a_torn_replay_buffer(settings: Settings) -> None:
    """Patch SAC to move a damaged replay buffer aside, and go on with an empty one.

    SAC rewrites its buffer in place, so a kill can tear it, and then every resume fails.
    """
    from mlagents.trainers.sac.trainer import SACTrainer

    load = SACTrainer.load_replay_buffer

    def load_or_set_aside(trainer: Any) -> None:
        path = Path(trainer.artifact_path, "last_replay_buffer.hdf5")
        try:
            load(trainer)
            if len({len(field) for field in trainer.update_buffer.values()}) > 1:
                raise ValueError("its parts differ in length")
        except (FileNotFoundError, PermissionError):
            raise
        except (OSError, KeyError, ValueError, RuntimeError):
            aside = f"{path}.torn-{time.strftime('%Y%m%d-%H%M%S')}"
            path.rename(aside)
            trainer.update_buffer = type(trainer.update_buffer)()
            print(f"[WARNING] The replay buffer was torn, so SAC goes on with an empty one. The file is now {aside}.")

    SACTrainer.load_replay_buffer = load_or_set_aside


HOOK = Hook(
    "replay-buffer",
    purpose="Moves a damaged SAC replay buffer aside on a resume",
    loss="A damaged replay buffer will make --resume fail.",
    attach=survive_a_torn_replay_buffer,
    targets=("mlagents.trainers.sac.trainer:SACTrainer.load_replay_buffer",),
)

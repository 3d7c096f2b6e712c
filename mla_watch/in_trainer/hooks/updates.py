"""An update can take minutes with no summary, which the watcher must not take for a hang."""

from __future__ import annotations

import contextlib
import sys
import threading
import time
import traceback
from pathlib import Path

from .hook import Hook, Settings, function_names

MARK_SECONDS = 2
UPDATING = (
    "mlagents.trainers.ppo.trainer:PPOTrainer._update_policy",
    "mlagents.trainers.sac.trainer:SACTrainer._update_policy",
    "mlagents.trainers.poca.trainer:POCATrainer._update_policy",
)


def attach(settings: Settings) -> None:
    """Start the thread that touches a marker file while the trainer updates the network."""
    threading.Thread(target=mark_updates, args=[Path(settings["updating_file"])], daemon=True).start()


def mark_updates(marker: Path) -> None:
    """Touch the marker whenever a thread is found inside an update."""
    names = function_names(UPDATING)
    while True:
        time.sleep(MARK_SECONDS)
        stacks = [traceback.walk_stack(frame) for frame in sys._current_frames().values()]
        if any(frame.f_code.co_name in names for stack in stacks for frame, _ in stack):
            with contextlib.suppress(OSError):
                marker.touch()
        # Or the frames, and all that they hold, would live through the sleep.
        del stacks


HOOK = Hook(
    "updates",
    purpose="Tells the watcher that the network is being updated",
    loss="A long update may be taken for a hang.",
    attach=attach,
    stack_targets=UPDATING,
)

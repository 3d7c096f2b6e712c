"""Names from `watching/checkpoints/files.py`."""

from mla_watch.watching.checkpoints.files import (
    LATEST,
    REPLAY_BUFFER,
    Checkpoint,
    checkpoints_in,
    fingerprint,
    is_whole,
    is_whole_model,
    value_at,
)

__all__ = [
    "LATEST",
    "REPLAY_BUFFER",
    "Checkpoint",
    "checkpoints_in",
    "fingerprint",
    "is_whole",
    "is_whole_model",
    "value_at",
]

"""Names from `watching/checkpoints/ownership.py`."""

from mla_watch.watching.checkpoints.ownership import latest_checkpoint, own_checkpoints, run_began

__all__ = ["latest_checkpoint", "own_checkpoints", "run_began"]

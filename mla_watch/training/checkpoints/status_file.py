"""Names from `watching/checkpoints/status_file.py`."""

from mla_watch.watching.checkpoints.status_file import STATUS_FILE, listed_checkpoints, read_status

__all__ = ["STATUS_FILE", "listed_checkpoints", "read_status"]

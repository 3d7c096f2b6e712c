"""Names from `watching/checkpoints/best_note.py`."""

from mla_watch.watching.checkpoints.best_note import BestNote, read_note, write_note

__all__ = ["BestNote", "read_note", "write_note"]

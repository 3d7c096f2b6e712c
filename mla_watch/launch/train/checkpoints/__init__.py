"""Checkpoint files, the best model, resuming and warm starts."""

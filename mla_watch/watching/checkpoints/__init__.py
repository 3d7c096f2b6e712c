"""Reads the checkpoints and the best model that a run has left."""

"""Rules on the curves of a run."""

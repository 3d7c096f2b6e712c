"""From bytes on disk to the curves of a run."""

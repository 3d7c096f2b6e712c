"""The trainer's settings, and the user's options for judging a run."""

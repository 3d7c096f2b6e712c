"""A run's checkpoints and models, and which one to use."""

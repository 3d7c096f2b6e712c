"""Starts the trainer: to train, retry, evaluate, playtest or sweep. It prints nothing."""

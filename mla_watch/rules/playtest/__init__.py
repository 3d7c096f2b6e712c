"""Rules on what the experiments of a playtest measured."""

"""Experiments on a game, through `mlagents_envs`. It only measures: the watcher's `playtest` package judges."""

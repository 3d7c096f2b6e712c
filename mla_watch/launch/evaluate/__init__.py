"""Plays the saved models of a run, and says how good they are."""

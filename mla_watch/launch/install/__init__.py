"""Finds a trainer, builds one, and examines it."""

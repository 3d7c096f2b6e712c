"""Checks files without training: trainer configs and recordings."""

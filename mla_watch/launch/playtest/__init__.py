"""Tries a game with experiments, and judges what they show. It trains nothing, and makes no run."""

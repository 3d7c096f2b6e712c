"""Runs Unity ML-Agents training, and says live what is wrong and what to try."""

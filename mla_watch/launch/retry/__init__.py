"""Trains a run again, with the change that its verdict names."""

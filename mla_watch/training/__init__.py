"""Finds, builds, launches, supervises and stops the trainer."""

"""Advice that several rules give, in the run's own terms."""

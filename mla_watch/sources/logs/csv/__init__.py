"""Logs in CSV, for runs that have no event file."""

"""The trainer's config and our own, typed."""

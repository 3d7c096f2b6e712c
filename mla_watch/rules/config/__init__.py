"""Rules on the trainer's config."""

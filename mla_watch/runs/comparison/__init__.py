"""Facts and statistics across runs."""

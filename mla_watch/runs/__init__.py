"""A run's folder: its records, its models, following it, and what differs between two runs."""

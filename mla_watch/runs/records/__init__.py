"""What mla-watch stores in a run's folder."""

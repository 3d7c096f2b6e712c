"""What each command prints when it has its answer."""

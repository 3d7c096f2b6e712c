"""What a script says of its rewards, and of the ways in which it ends an episode."""

"""The chores of each poll of a running trainer. `Attempt` calls them in order, and guards each alone."""

"""Rules on what inspection measured of the game."""

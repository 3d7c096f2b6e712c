"""What differs between two runs: settings, scripts, scenes, build and rewards."""

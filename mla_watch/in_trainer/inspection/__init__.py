"""Statistics of what agents observe, do and earn. Pure numpy, and none of the trainer's random numbers."""

"""Rules on the scripts and scenes of the Unity project."""

"""Scenes, prefabs and the other files that Unity saves."""

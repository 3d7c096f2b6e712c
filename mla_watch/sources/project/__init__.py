"""Reads a Unity project's scripts and scenes. It needs no Unity, runs none of the user's code, and writes nothing."""

"""Reads logs, the trainer's config and the Unity project into facts. It judges nothing."""

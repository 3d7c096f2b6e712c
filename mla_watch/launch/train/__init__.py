"""Sees one training through, from its launch to its result."""

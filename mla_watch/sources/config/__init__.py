"""Reads the trainer's config and command line, and mla-watch.yaml."""

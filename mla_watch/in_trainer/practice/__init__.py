"""The practice game. It runs in the trainer's Python, so it imports nothing else of mla-watch."""

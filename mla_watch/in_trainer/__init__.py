"""All that the trainer's own Python runs, from 3.8 on. It imports nothing else of mla-watch."""

"""Scripts that the trainer's own Python runs. They import nothing else of mla-watch."""

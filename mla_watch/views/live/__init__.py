"""Views that are redrawn while a run or a sweep trains."""

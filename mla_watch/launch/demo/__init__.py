"""The tour that `mla-watch demo` gives, on the practice game."""

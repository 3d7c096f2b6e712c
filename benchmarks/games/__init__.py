"""The benchmarks' games, as a Unity build. Only `mistakes` and `fine` import without the games' own environment."""

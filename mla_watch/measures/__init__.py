"""Pure functions of arrays: trend, noise, shapes and outcomes. They word nothing."""

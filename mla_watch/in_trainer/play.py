"""Runs the practice game. Python looks beside this script, and never sees the watcher's own packages."""

import runpy

if __name__ == "__main__":
    runpy.run_module("practice", run_name="__main__")

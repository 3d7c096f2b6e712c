"""On PYTHONPATH, this times the inspection hook in the real trainer, and writes the figures as that exits."""

import atexit
import json
import os
import sys
import time
from collections import Counter
from pathlib import Path


def time_inspection(launcher: Path, result: Path) -> None:
    sys.path.insert(0, str(launcher.parent))
    # They can be found only now.
    from hooks.inspection import Guard
    from inspection.observer import Observer

    seconds = Counter()
    started = []
    before = Guard.before

    def timed(function):
        def call(*args, **kwargs):
            if not started and function.__name__ == "on_trajectory":
                started.append(time.process_time())
            start = time.thread_time()
            try:
                return function(*args, **kwargs)
            finally:
                seconds[function.__name__] += time.thread_time() - start

        return call

    def write():
        total = time.process_time()
        result.write_text(json.dumps({"hook": seconds, "process": total, "training": total - started[0]}), "utf-8")

    Observer.begin = timed(Observer.begin)
    Guard.before = lambda self, owner, name, observe, **more: before(self, owner, name, timed(observe), **more)
    # A forked worker leaves without running this.
    atexit.register(write)


if script := next((argument for argument in sys.orig_argv[1:2] if argument.endswith("launcher.py")), None):
    time_inspection(Path(script), Path(os.environ["INSPECTION_SECONDS"]))

"""Runs the command line as a process of its own, to watch it and to send it signals."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import threading
import time
import uuid
from pathlib import Path

import psutil
import pytest
import yaml

from mla_watch.launch.practice import DEFAULT_CONFIG

# A status line that has a summary behind it.
SUMMARY_LINE = r"\] step [^\n]*: (reward|entropy|value loss)"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals or terminals")


def wait_until(condition, what, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what() if callable(what) else what}"
        time.sleep(0.05)
    return result


def practice_config(path="game.yaml", tuning=None, top=None, **changes):
    config = yaml.safe_load(DEFAULT_CONFIG.read_text())
    config["behaviors"]["PracticeGame"] |= changes
    config["behaviors"]["PracticeGame"]["hyperparameters"] |= tuning or {}
    Path(path).write_text(yaml.safe_dump(config | (top or {})))
    return path


class Session:
    def __init__(self, *arguments, program=("-m", "mla_watch"), env=None, **popen):
        self._mark = uuid.uuid4().hex
        self._lines = []
        self.process = subprocess.Popen(
            [sys.executable, *program, *map(str, arguments)],
            env=os.environ | {"TEST_SESSION": self._mark} | (env or {}),
            **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} | popen,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        for line in self.process.stdout or ():
            self._lines.append(line.decode(errors="replace").replace("\r\n", "\n"))

    @property
    def output(self):
        return "".join(self._lines)

    def expect(self, pattern):
        def seen():
            has_ended = self.process.poll() is not None and not self._reader.is_alive()
            match = re.search(pattern, self.output)
            assert match or not has_ended, f"It ended without {pattern!r}:\n{self.output}"
            return match

        return wait_until(seen, lambda: f"{pattern!r} in:\n{self.output}")

    def finish(self):
        code = self.process.wait(300)
        self._reader.join(10)
        assert "Traceback" not in self.output or "--verbose" in self.process.args, self.output
        return code

    def interrupt(self):
        """As Ctrl+C does. Windows cannot send that to one process, so there it is the launcher's stop file."""
        if sys.platform == "win32":
            for launch in Path(os.environ["MLA_WATCH_CACHE"], "launches").iterdir():
                (launch / "stop").touch()
        else:
            self.process.send_signal(signal.SIGINT)

    def family(self):
        """Every live process that this one started, orphans too."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                if process.pid != self.process.pid and process.environ().get("TEST_SESSION") == self._mark:
                    found.append(process)
        return found

    def trainer(self):
        return next(process for process in self.family() if process.ppid() == self.process.pid)

    def close(self):
        self.process.kill()
        for process in self.family():
            with contextlib.suppress(psutil.Error):
                process.kill()
        self.process.wait()

"""The trainer's process and all that it starts."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import psutil

from mla_watch import in_trainer
from mla_watch.launch.install.trainer import Trainer
from mla_watch.model.errors import MlaWatchError
from mla_watch.system.files import modified

from .control_dir import ControlDir
from .listening import listen_settings

LAUNCHER = Path(in_trainer.__file__).with_name("launcher.py")
SETTINGS_VARIABLE = "MLA_WATCH_LAUNCHER_SETTINGS"
# How often the trainer's descendants are listed.
CENSUS_SECONDS = 5
# An update is going on if the trainer has marked it this recently.
UPDATE_MARK_SECONDS = 5
REAP_SECONDS = 3


class TrainerProcess:
    """A trainer that runs apart from our terminal and writes to a file, so nothing that happens to us reaches it."""

    def __init__(
        self,
        trainer: Trainer,
        arguments: Sequence[str],
        control_dir: ControlDir,
        *,
        output_copy: Path | None = None,
        practice_flags: list[str] | None = None,
        reads_utf8: bool = True,
        ends_with_us: bool = True,
        hook_settings: Mapping[str, object] | None = None,
        entry: Path = LAUNCHER,
        listen: str | None = None,
    ) -> None:
        """Starts the trainer's process.

        `output_copy` is where it copies its output as it ends. `practice_flags` make it start the practice game.
        `ends_with_us` makes it stop if this process dies. `hook_settings` are more keys for the launcher's JSON,
        which each hook is given. `entry` is the script that its Python runs, and `listen` the value of --listen.
        """
        self._control_dir = control_dir
        self._is_wrapper = trainer.python is None
        self._family: set[psutil.Process] = set()
        self._next_census = 0.0
        self.stop_requested_at: float | None = None
        self.was_killed = False
        settings = {
            **(hook_settings or {}),
            "practice": practice_flags,
            **listen_settings(listen, trainer),
            "script": trainer.script and str(trainer.script),
            "stop_file": str(control_dir.stop_file),
            "closing_file": str(control_dir.closing_file),
            "updating_file": str(control_dir.updating_file),
            "watcher": os.getpid() if ends_with_us else None,
            "output": str(control_dir.output),
            "output_copy": str((output_copy or control_dir.output).absolute()),
        }
        command = [str(trainer.script)] if self._is_wrapper else [str(trainer.python), str(entry)]
        try:
            control_dir.clear_markers()
            with control_dir.output.open("wb") as output:
                self._popen = psutil.Popen(
                    [*command, *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    env=_environment(settings, reads_utf8),
                    **_detached(),
                )
        except OSError as error:
            raise MlaWatchError(
                f"Cannot start the trainer {trainer}: {error}. Check --trainer, or run `mla-watch setup`."
            ) from None
        control_dir.record_trainer(self._popen)

    def wait(self, seconds: float) -> bool:
        """Sleeps for `seconds` if the trainer still runs, and returns whether it has ended."""
        if not self.has_ended:
            time.sleep(seconds)
        if time.monotonic() >= self._next_census:
            self._count_family()
        return self.has_ended

    @property
    def has_ended(self) -> bool:
        return self._popen.poll() is not None

    @property
    def is_updating(self) -> bool:
        return time.time() - modified(self._control_dir.updating_file) < UPDATE_MARK_SECONDS

    @property
    def exit_code(self) -> int:
        """The ended trainer's exit code, as a shell gives it: 128 plus the signal's number, if one ended it."""
        code = int(self._popen.returncode)
        return 128 - code if code < 0 else code

    def request_stop(self) -> None:
        """Asks it to save and end. Safe to call any number of times, and from a signal handler."""
        if self.stop_requested_at is not None or self.has_ended:
            return
        self.stop_requested_at = time.monotonic()
        with contextlib.suppress(OSError):
            if self._is_wrapper and sys.platform != "win32":
                os.killpg(self._popen.pid, signal.SIGINT)
            else:
                self._control_dir.stop_file.touch()
            return
        # On a full disk. The launcher takes a signal as the same request.
        if sys.platform != "win32":
            with contextlib.suppress(psutil.Error):
                self._popen.send_signal(signal.SIGINT)

    def kill(self) -> None:
        """Ends it at once, with nothing saved."""
        self._count_family()
        self.was_killed = True
        with contextlib.suppress(psutil.Error):
            self._popen.kill()

    def reap(self) -> None:
        """End whatever the trainer left behind. A game is in a process group of its own, and would live on."""
        self._family |= _marked_by(self._control_dir)
        for process in self._family:
            with contextlib.suppress(psutil.Error):
                process.kill()
        deadline = time.monotonic() + REAP_SECONDS
        while any(map(_is_alive, self._family)) and time.monotonic() < deadline:
            time.sleep(0.02)

    def memory_bytes(self) -> int:
        """The resident memory of the trainer and of all that it has started."""
        total = 0
        for process in (self._popen, *self._family):
            with contextlib.suppress(psutil.Error):
                total += process.memory_info().rss
        return total

    def _count_family(self) -> None:
        """Updates the set of the trainer's living descendants, which `reap` ends."""
        self._next_census = time.monotonic() + CENSUS_SECONDS
        with contextlib.suppress(psutil.Error):
            self._family = {*filter(_is_alive, self._family), *self._popen.children(recursive=True)}


def _environment(settings: Mapping[str, object], reads_utf8: bool) -> dict[str, str]:
    """The environment variables of the trainer's process, with the launcher's settings among them."""
    environment = os.environ | {
        SETTINGS_VARIABLE: json.dumps(settings),
        "PYTHONUNBUFFERED": "1",
        "PYTHONIOENCODING": "utf-8",
        # A forked child only ever becomes the game, and gRPC's fork handlers can abort it before it does.
        "GRPC_ENABLE_FORK_SUPPORT": "0",
    }
    # It holds a secret, which neither the trainer nor the game needs.
    environment.pop("MLA_WATCH_NOTIFY", None)
    if reads_utf8:
        # On Windows the trainer would read a UTF-8 config in the local code page.
        environment["PYTHONUTF8"] = "1"
    return environment


def _marked_by(control_dir: ControlDir) -> set[psutil.Process]:
    """The processes that inherited this launch's settings, which finds orphans that began after the last census."""
    marked = set()
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError, ValueError, KeyError, TypeError):
            if json.loads(process.environ()[SETTINGS_VARIABLE])["stop_file"] == str(control_dir.stop_file):
                marked.add(process)
    return marked


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _detached() -> dict[str, Any]:
    """Popen's keywords for a process that our terminal's Ctrl+C and closing do not reach."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True}

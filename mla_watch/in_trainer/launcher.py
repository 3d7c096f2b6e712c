"""Runs `mlagents-learn` so that it can be stopped gracefully, exactly once, on any OS.

The watcher asks for a stop by creating a file. Signals cannot do that job: on Windows none makes
Python save, and elsewhere a second one costs the model.
"""

from __future__ import annotations

import contextlib
import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
import traceback
from pathlib import Path
from types import FrameType
from typing import Any

ORDERS_VARIABLE = "MLA_WATCH_ORDERS"
POLL_SECONDS, MARK_SECONDS = 0.2, 2
STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
# An interrupt inside one of these would tear a file, so it waits until they return.
SAVING = {"_save_models", "_checkpoint", "close", "write_run_options", "write_timing_tree", "save_state"}

games: list[subprocess.Popen[bytes]] = []


class Stopper:
    """Turns any number of stop requests into one KeyboardInterrupt, at a safe moment."""

    def __init__(self, stop_file: Path, watcher: int | None) -> None:
        """With `watcher`, the end of that process is a stop request too."""
        self._stop_file, self._watcher = stop_file, watcher
        self._wanted = self._delivered = False

    def install(self) -> None:
        for number in STOP_SIGNALS:
            signal.signal(number, self._on_signal)
        sys.unraisablehook = self._on_unraisable
        threading.Thread(target=self._wait_for_request, daemon=True).start()

    def disarm(self) -> None:
        self._delivered = True

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        self._wanted = True
        callers = {caller.f_code.co_name for caller, _ in traceback.walk_stack(frame)}
        if not self._delivered and not callers & SAVING:
            self._delivered = True
            raise KeyboardInterrupt

    def _on_unraisable(self, report: Any) -> None:
        # Python drops an interrupt that lands in a destructor, so it must be sent again.
        if report.exc_type is KeyboardInterrupt:
            self._delivered = False
        else:
            sys.__unraisablehook__(report)

    def _wait_for_request(self) -> None:
        main_thread = threading.main_thread().ident or 0
        while True:
            time.sleep(POLL_SECONDS)
            if self._delivered or not (self._wanted or self._stop_file.exists() or has_ended(self._watcher)):
                continue
            # Where the trainer has put in a handler of its own, this one signal is the whole request.
            if signal.getsignal(signal.SIGINT) != self._on_signal:
                self._delivered = True
            if sys.platform == "win32":
                signal.raise_signal(signal.SIGINT)
            else:
                signal.pthread_kill(main_thread, signal.SIGINT)


def has_ended(parent: int | None) -> bool:
    if parent is None:
        return False
    if sys.platform == "win32":
        import _winapi

        try:
            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent)
        except OSError:
            return True
        try:
            return _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_OBJECT_0
        finally:
            _winapi.CloseHandle(handle)
    return os.getppid() != parent


def mark_updates(marker: Path) -> None:
    """An update can take minutes with no summary, which the watcher must not take for a hang."""
    while True:
        time.sleep(MARK_SECONDS)
        stacks = [traceback.walk_stack(frame) for frame in sys._current_frames().values()]
        if any(frame.f_code.co_name == "_update_policy" for stack in stacks for frame, _ in stack):
            with contextlib.suppress(OSError):
                marker.touch()
        del stacks


def end_games_before_workers(marker: Path) -> None:
    """The trainer terminates a worker whose game hangs, and that game would live on."""
    terminate = multiprocessing.Process.terminate

    def after_its_game(worker: multiprocessing.Process) -> None:
        with contextlib.suppress(OSError):
            marker.touch()
        worker.join(10 * POLL_SECONDS)
        terminate(worker)

    multiprocessing.Process.terminate = after_its_game  # type: ignore[method-assign, assignment]


def end_with_trainer(marker: Path) -> None:
    """In a worker: when the trainer is killed, end the game too, or both would hold the port for ever."""
    while (trainer := multiprocessing.parent_process()) is None or (trainer.is_alive() and not marker.exists()):
        time.sleep(POLL_SECONDS)
    for game in games:
        game.kill()
    os._exit(1)


def prepare_worker(orders: dict[str, Any]) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_trainer, args=[Path(orders["closing_file"])], daemon=True).start()


def track_games(practice_flags: list[str] | None) -> None:
    """Remember each game that starts. The practice game starts here, as it is no .exe or .app."""
    from mlagents_envs import env_utils

    launch_build = env_utils.launch_executable

    def launch(file_name: str, args: list[str]) -> subprocess.Popen[bytes]:
        if practice_flags is None:
            games.append(launch_build(file_name, args))
        else:
            script = Path(__file__).with_name("play.py")
            games.append(subprocess.Popen([sys.executable, str(script), *practice_flags, *args]))
        return games[-1]

    env_utils.launch_executable = launch


def listen_on_loopback() -> None:
    import grpc

    make_server = grpc.server

    def make_local_server(*args: Any, **kwargs: Any) -> Any:
        server = make_server(*args, **kwargs)
        bind = server.add_insecure_port
        server.add_insecure_port = lambda address: bind(address.replace("[::]", "127.0.0.1"))
        return server

    grpc.server = make_local_server


def adapt_trainer(orders: dict[str, Any]) -> None:
    # A broken install should fail in the trainer's own words, a moment later.
    with contextlib.suppress(ImportError):
        track_games(orders["practice"])
        if orders["loopback"]:
            listen_on_loopback()


def protect_resumes() -> None:
    with contextlib.suppress(ImportError):
        import resuming  # type: ignore[import-not-found]

        resuming.stop_if_weights_do_not_fit()
        resuming.survive_a_torn_replay_buffer()


def run_trainer(script: str | None) -> None:
    sys.argv[0] = script or "mlagents-learn"
    if script:
        # Not runpy: it would replace __main__, which spawned workers import to find this file.
        exec(compile(Path(script).read_bytes(), script, "exec"), {"__name__": "__main__", "__file__": script})
    else:
        from mlagents.trainers import learn

        learn.main()


def main(orders: dict[str, Any]) -> None:
    stopper = Stopper(Path(orders["stop_file"]), orders["watcher"])
    try:
        stopper.install()
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=lambda: prepare_worker(orders))
        threading.Thread(target=mark_updates, args=[Path(orders["updating_file"])], daemon=True).start()
        end_games_before_workers(Path(orders["closing_file"]))
        adapt_trainer(orders)
        protect_resumes()
        run_trainer(orders["script"])
    except KeyboardInterrupt:
        print("[INFO] Stopped before training began.")
    except Exception:
        traceback.print_exc()
        sys.exit(1)
    finally:
        stopper.disarm()
        # The watcher does this too, unless it was killed.
        with contextlib.suppress(OSError):
            Path(orders["output_copy"]).parent.mkdir(exist_ok=True)
            shutil.copyfile(orders["output"], orders["output_copy"])


if __name__ == "__main__":
    main(json.loads(os.environ[ORDERS_VARIABLE]))
elif __name__ == "__mp_main__":
    prepare_worker(json.loads(os.environ[ORDERS_VARIABLE]))
    adapt_trainer(json.loads(os.environ[ORDERS_VARIABLE]))

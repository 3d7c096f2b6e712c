"""Turns Ctrl+C, SIGTERM and a closed terminal into requests that the supervisor can count."""

import contextlib
import ctypes
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import FrameType

# One key press can arrive twice, from the terminal and through a wrapper, and must not count towards a kill.
ECHO_SECONDS = 0.1
# The console is closed, the user logs off, or the system shuts down.
WINDOWS_CLOSE_EVENTS = (2, 5, 6)


@dataclass(frozen=True)
class Stop:
    """A decision to stop the trainer. `reason` finishes the sentence "It was stopped by ..."."""

    reason: str
    exit_code: int = 0


class StopRequests:
    """Who has asked the trainer to stop. It is set from signal handlers, or from another thread."""

    def __init__(self) -> None:
        self.reason: str | None = None
        self.presses = 0
        # A stop that was decided elsewhere, and is no interruption.
        self.condition: Stop | None = None
        # Called at once, so that a stop does not wait for a busy supervisor.
        self.on_request: Callable[[], None] = lambda: None
        self._last_press = 0.0

    def request(self, reason: str) -> None:
        """Asks for a stop. The first reason stands."""
        self.reason = self.reason or reason
        self.on_request()

    def press(self) -> None:
        """Counts a Ctrl+C: the first asks for a stop, and the third for a kill."""
        now = time.monotonic()
        if self.presses < 2 or now - self._last_press > ECHO_SECONDS:
            self.presses += 1
        self._last_press = now
        self.request("Ctrl+C")


@contextlib.contextmanager
def catching_signals(requests: StopRequests) -> Iterator[None]:
    """While it is open, signals become requests, and do not end this process."""

    def handle(number: int, frame: FrameType | None) -> None:
        name = signal.Signals(number).name
        if name in ("SIGINT", "SIGBREAK"):
            requests.press()
        elif name == "SIGHUP":
            requests.request("a closed terminal")
        else:
            requests.request(name)

    previous = {number: signal.signal(number, handle) for number in _signals_to_catch()}
    try:
        with _catching_console_close(requests):
            yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _signals_to_catch() -> list[signal.Signals]:
    # Python lets only the main thread set a handler.
    if threading.current_thread() is not threading.main_thread():
        return []
    names = [name for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
    # Whoever starts us with nohup wants the training to outlive the terminal.
    if "SIGHUP" in names and signal.getsignal(signal.Signals["SIGHUP"]) == signal.SIG_IGN:
        names.remove("SIGHUP")
    return [signal.Signals[name] for name in names]


@contextlib.contextmanager
def _catching_console_close(requests: StopRequests) -> Iterator[None]:
    """While it is open, closing the console on Windows becomes a stop request.

    Windows sends no signal for it, and ends us within seconds. The trainer then saves on its own.
    """
    if sys.platform != "win32":
        yield
    else:

        def handle(event: int) -> bool:
            if event in WINDOWS_CLOSE_EVENTS:
                requests.request("a closed terminal")
                time.sleep(4)
            return False

        handler = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(handle)
        ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
        try:
            yield
        finally:
            ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, False)

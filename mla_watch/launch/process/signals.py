"""Turns Ctrl+C, SIGTERM and a closed terminal into requests that the supervisor can count."""

import contextlib
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import FrameType

# One key press can arrive twice, from the terminal and through a wrapper, and must not count towards a kill.
ECHO_SECONDS = 0.1
WINDOWS_CLOSE_EVENTS = (2, 5, 6)


@dataclass(frozen=True)
class Stop:
    """`reason` finishes the sentence "It was stopped by ..."."""

    reason: str
    exit_code: int = 0


class StopRequests:
    """Set from signal handlers, or from another thread."""

    def __init__(self) -> None:
        self.reason: str | None = None
        self.presses = 0
        # A stop that was decided elsewhere, and is no interruption.
        self.condition: Stop | None = None
        # Called at once, so that a stop does not wait for a busy supervisor.
        self.on_request: Callable[[], None] = lambda: None
        self._last_press = 0.0

    def request(self, reason: str) -> None:
        self.reason = self.reason or reason
        self.on_request()

    def press(self) -> None:
        now = time.monotonic()
        if self.presses < 2 or now - self._last_press > ECHO_SECONDS:
            self.presses += 1
        self._last_press = now
        self.request("Ctrl+C")


@contextlib.contextmanager
def catching_signals(requests: StopRequests) -> Iterator[None]:
    def handle(number: int, frame: FrameType | None) -> None:
        name = signal.Signals(number).name
        if name in ("SIGINT", "SIGBREAK"):
            requests.press()
        else:
            requests.request("a closed terminal" if name == "SIGHUP" else name)

    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
    # Whoever starts us with nohup wants the training to outlive the terminal.
    numbers = [n for n in numbers if not (n.name == "SIGHUP" and signal.getsignal(n) == signal.SIG_IGN)]
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    previous = {number: signal.signal(number, handle) for number in numbers}
    try:
        with _catching_console_close(requests):
            yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


@contextlib.contextmanager
def _catching_console_close(requests: StopRequests) -> Iterator[None]:
    """Windows sends no signal for it, and ends us within seconds. The trainer then saves on its own."""
    if sys.platform != "win32":
        yield
    else:
        import ctypes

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

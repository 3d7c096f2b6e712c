"""Sends warnings, statuses and the verdict elsewhere. A URL holds a secret, so it is never printed or stored."""

import logging
import math
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from typing import Any

from mla_watch.model.errors import MlaWatchError, missing_extra
from mla_watch.model.events import Event
from mla_watch.model.words import in_full, joined
from mla_watch.system.debug_log import log_traceback
from mla_watch.verdict.events import Fired
from mla_watch.verdict.snapshot import RunSnapshot

QUIET_SECONDS = 300
# Warnings of one cause come together.
GATHER_SECONDS = 1
LAST_WAIT_SECONDS = 4
MOST_LINES = 10


class _Channel(threading.Thread):
    """A thread that sends the messages for one URL, so that a slow service holds up no other."""

    def __init__(self, service: Any, title: str, on_failure: Callable[[], None]) -> None:
        super().__init__(daemon=True)
        self._service = service
        self._title = title
        self._on_failure = on_failure
        self._changed = threading.Condition()
        self._lines: list[str] = []
        self._lines_due = 0.0
        self._quiet_until = 0.0
        self._status = ""
        self._is_last = False
        # Where the traceback of a failure to send is.
        self.details = ""

    def add(self, line: str, is_last: bool = False) -> None:
        """Queues a line. The last goes at once, in place of all that waits, and ends the thread."""
        with self._changed:
            if is_last:
                self._lines = []
                self._lines_due = 0
                self._status = ""
            elif not self._lines:
                self._lines_due = max(self._quiet_until, time.monotonic() + GATHER_SECONDS)
            self._lines.append(line)
            self._is_last = is_last
            self._changed.notify()

    def set_status(self, status: str) -> None:
        """Queues a status message, in place of one that a slow service has not taken yet."""
        with self._changed:
            self._status = status
            self._changed.notify()

    def run(self) -> None:
        is_last = False
        while not is_last:
            with self._changed:
                while not (body := self._take()):
                    self._changed.wait(self._lines_due - time.monotonic() if self._lines else None)
                is_last = self._is_last
            self._send(body)

    def _take(self) -> str:
        """The message that is due, if any. A status neither waits for the quiet time nor begins one."""
        if self._lines and time.monotonic() >= self._lines_due:
            lines = self._lines[:MOST_LINES]
            if len(self._lines) > MOST_LINES:
                lines.append(f"And {len(self._lines) - MOST_LINES} more.")
            self._lines = []
            self._quiet_until = time.monotonic() + QUIET_SECONDS
            return "\n\n".join(lines)
        status = self._status
        self._status = ""
        return status

    def _send(self, body: str) -> None:
        try:
            # Apprise is an extra.
            from apprise import NotifyFormat
            from apprise.conversion import convert_between

            # Some services take HTML, where a behavior's name must not become markup.
            taken = self._service.notify_format
            formats = taken if isinstance(taken, tuple) else (taken,)
            chosen = NotifyFormat.TEXT if NotifyFormat.TEXT in formats else formats[0]
            body = convert_between(NotifyFormat.TEXT, chosen, body)  # type: ignore[no-untyped-call]
            was_sent = bool(self._service.notify(body=body, title=self._title, body_format=chosen))
        except Exception as error:
            # Without its message, which may hold the URL.
            details = "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__
            self.details = log_traceback("Sending a notification", details)
            was_sent = False
        if not was_sent:
            self._on_failure()


class Notifier:
    """A listener that sends events to the URLs of --notify.

    Each warning or suspect goes once, five minutes apart or more. A status and the verdict go at once.
    """

    def __init__(
        self,
        urls: Sequence[str],
        run_id: str,
        status_seconds: float | None,
        describe: Callable[[RunSnapshot], str],
        with_source: bool = False,
    ) -> None:
        self._with_source = with_source
        self._status_seconds = status_seconds or math.inf
        self._describe = describe
        self._status_due = time.monotonic() + self._status_seconds
        self._has_failed = False
        self._sent: set[tuple[str, str, bool]] = set()
        self._channels = [_Channel(service, f"mla-watch: {run_id}", self._fail) for service in _services(urls)]
        for channel in self._channels:
            channel.start()

    def __call__(self, event: Event) -> None:
        if isinstance(event, RunSnapshot):
            self._send_status_if_due(event)
        elif isinstance(event, Fired):
            self._send_alert_if_new(event)

    def _send_status_if_due(self, snapshot: RunSnapshot) -> None:
        if snapshot.state == "ended" or time.monotonic() < self._status_due:
            return
        self._status_due = time.monotonic() + self._status_seconds
        for channel in self._channels:
            channel.set_status(self._shown(self._describe(snapshot)))

    def _send_alert_if_new(self, fired: Fired) -> None:
        alert = fired.alert
        key = (fired.behavior, alert.rule, alert.is_warning)
        if not alert.is_pressing or key in self._sent:
            return
        self._sent.add(key)
        heading = f"{alert.label.upper()} {alert.rule} [{fired.behavior}, step {alert.fired_step:,}]"
        line = joined(" ", [heading, alert.message, alert.fix])
        for channel in self._channels:
            channel.add(self._shown(line))

    def send_verdict(self, verdict: str) -> None:
        for channel in self._channels:
            channel.add(self._shown(verdict), is_last=True)

    def wait(self) -> bool:
        """Waits a few seconds at most for the last messages to go out, and returns whether everything was sent."""
        deadline = time.monotonic() + LAST_WAIT_SECONDS
        for channel in self._channels:
            channel.join(max(0, deadline - time.monotonic()))
        return not self._has_failed and not any(channel.is_alive() for channel in self._channels)

    @property
    def details(self) -> str:
        """Where to read why a message could not be sent."""
        return max((channel.details for channel in self._channels), default="")

    def _shown(self, text: str) -> str:
        """The text as it may be sent: with its quotes of the user's source only under --with-source."""
        return in_full(text) if self._with_source else str(text)

    def _fail(self) -> None:
        self._has_failed = True


def _services(urls: Sequence[str]) -> list[Any]:
    """Apprise's service for each URL."""
    if not urls:
        return []
    try:
        import apprise  # An extra, and slow to import.
    except ImportError:
        raise missing_extra("--notify", "notify") from None
    for name in ("apprise", "urllib3"):
        logging.getLogger(name).disabled = True
    # Each service is used directly: an Apprise collection sends from a thread pool that Python waits for at exit.
    services = [apprise.Apprise.instantiate(url) for url in urls]
    if None in services:
        raise MlaWatchError(
            f"Notification URL number {services.index(None) + 1} is not one that Apprise knows. "
            "They look like ntfy://TOPIC, discord://ID/TOKEN or json://HOST/PATH."
        )
    return services

"""One queue and one printer. A console that is slow, frozen or broken holds up nothing but this thread."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable, Sequence
from types import TracebackType

from rich.console import RenderableType
from rich.live import Live

from mla_watch.launch.process.output import TrainerLine
from mla_watch.launch.train.callbacks.project import ProjectWarnings
from mla_watch.model.events import Event, Message
from mla_watch.system.debug_log import log_traceback
from mla_watch.verdict.events import BehaviorEvent, Fired, Resolved
from mla_watch.verdict.snapshot import BehaviorSnapshot, RunSnapshot
from mla_watch.views.console.alerts import Announcer
from mla_watch.views.console.terminal import Terminal, plain, prose, silence
from mla_watch.views.screens.findings import show_findings

from .panel import live_panel
from .status import status_line

REDRAW_SECONDS = 1.0
STATUS_LINE_SECONDS = 10.0
MAX_BACKLOG = 10_000
SAME_LINE_LIMIT = 3
# Every launch begins in this state, while the trainer loads.
FIRST_STATE = "starting"

Draw = Callable[[Terminal], RenderableType]


class Screen:
    """Lines scroll above a live panel. Without a rich terminal, a status line is printed now and then."""

    def __init__(self, terminal: Terminal, verbose: bool = False, keeps_panel: bool = True) -> None:
        """Sets up the printer. Pass `keeps_panel=False` where a verdict follows.

        The last panel and the last alerts would then only say the same.
        """
        self._terminal = terminal
        self._verbose = verbose
        self._announcer = Announcer(terminal, with_notes=verbose)
        self._queue: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._print_all, daemon=True)
        self._live = Live(
            console=terminal.console,
            auto_refresh=False,
            transient=not keeps_panel,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._snapshots: Sequence[RunSnapshot] = ()
        self._draw: Draw | None = None
        self._is_stale = False
        self._has_verdict = not keeps_panel
        # Alerts from the end of a launch, which are announced only if another launch follows.
        self._held: list[BehaviorEvent] = []
        self._next_redraw = 0.0
        self._status_lines: dict[tuple[str, str, bool], tuple[float, object]] = {}
        self._lines_seen: dict[str, int] = {}

    def __enter__(self) -> "Screen":
        self._thread.start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._queue.put(None)
        self._thread.join()

    def __call__(self, event: Event) -> None:
        """Shows an event: a snapshot updates the panel, and other events are queued to be printed above it."""
        if isinstance(event, RunSnapshot):
            if event.state == FIRST_STATE:
                self._announce_held()
            self.set_snapshots([event])
        elif isinstance(event, Fired | Resolved) and event.is_at_end and self._has_verdict:
            self._held.append(event)
        elif isinstance(event, BehaviorEvent):
            self._announce(event)
        elif isinstance(event, Message):
            self.post(lambda terminal: terminal.say(prose(event.text, "bold" if event.is_urgent else "")))
        elif isinstance(event, ProjectWarnings):
            self.post(lambda terminal: show_findings(terminal, event.findings))
        elif isinstance(event, TrainerLine) and self._wants(event):
            style = "yellow" if event.is_notable else "dim"
            self.post(lambda terminal: terminal.console.print(plain(event.text.expandtabs(), style), soft_wrap=True))

    def post(self, write: Callable[[Terminal], None]) -> None:
        """Queues a function for the printing thread to call with the terminal. It is dropped if the queue is full."""
        if self._queue.qsize() < MAX_BACKLOG:
            self._queue.put(lambda: write(self._terminal))

    def say(self, text: str) -> None:
        self(Message(text))

    def print(self, draw: Draw) -> None:
        self.post(lambda terminal: terminal.show(draw(terminal)))

    def set_snapshots(self, snapshots: Sequence[RunSnapshot]) -> None:
        if snapshots != self._snapshots:
            self._snapshots = snapshots
            self.set_panel(lambda terminal: live_panel(snapshots, terminal.width, terminal.console.height))

    def set_panel(self, draw: Draw) -> None:
        self._draw = draw
        self._is_stale = True

    def _announce(self, event: BehaviorEvent) -> None:
        self.post(lambda terminal: self._announcer.announce(event))

    def _announce_held(self) -> None:
        held = self._held
        self._held = []
        for event in held:
            self._announce(event)

    def _wants(self, line: TrainerLine) -> bool:
        """Whether to print a line of the trainer's."""
        if self._verbose:
            return True
        if not line.is_notable:
            return False
        self._lines_seen[line.text] = self._lines_seen.get(line.text, 0) + 1
        return self._lines_seen[line.text] <= SAME_LINE_LIMIT

    def _print_all(self) -> None:
        while True:
            with contextlib.suppress(queue.Empty):
                write = self._queue.get(timeout=REDRAW_SECONDS / 2)
                if write is None:
                    break
                self._safely(write)
            if self._is_stale and time.monotonic() >= self._next_redraw:
                self._safely(self._redraw)
        if not self._live.transient:
            self._safely(self._redraw)
        self._safely(self._live.stop)

    def _safely(self, write: Callable[[], None]) -> None:
        """Calls a function that prints. A dead stream is silenced, and any other error is told once."""
        try:
            write()
        except OSError:
            silence(self._terminal.console.file)
        except Exception as error:
            text = f"Drawing failed ({error!r}). Training goes on."
            if text not in self._lines_seen:
                self._lines_seen[text] = 1
                details = log_traceback("Drawing")
                with contextlib.suppress(Exception):
                    self._terminal.say(text + details)

    def _redraw(self) -> None:
        self._is_stale = False
        self._next_redraw = time.monotonic() + REDRAW_SECONDS
        if not self._terminal.is_rich:
            self._print_status_lines()
        elif self._draw:
            self._live.update(self._draw(self._terminal))
            self._live.start()
            self._live.refresh()

    def _print_status_lines(self) -> None:
        for snapshot in self._snapshots:
            for behavior in snapshot.behaviors:
                if behavior.gauges or behavior.early:
                    self._print_status_line(snapshot.run_id, behavior)

    def _print_status_line(self, run_id: str, behavior: BehaviorSnapshot) -> None:
        """Prints a behavior's status line, if it has moved on and its last line was long enough ago."""
        # The first summary does not wait behind the counts before it.
        key = (run_id, behavior.behavior, bool(behavior.early))
        place = (behavior.step, behavior.early)
        due, place_said = self._status_lines.get(key, (0, (0, None)))
        if place == place_said:
            return
        if time.monotonic() < due:
            self._is_stale = True
            return
        self._status_lines[key] = (time.monotonic() + STATUS_LINE_SECONDS, place)
        self._terminal.say(plain(status_line(run_id, behavior)))

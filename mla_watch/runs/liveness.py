"""Whether a run that was started elsewhere is still training, as far as its files tell."""

import itertools
import time

from mla_watch.measures.pace import usual_wait
from mla_watch.model.events import GAME_EVENTS
from mla_watch.rules.context import RunState
from mla_watch.runs.records.journal import JournalEntry, read_journal
from mla_watch.system.files import modified

from .follow import RunWatch
from .layout import has_run_markers

# With nothing else to go by, a run is live until it has been silent this long, and this many usual waits.
QUIET_SECONDS = 60
QUIET_WAITS = 5


def last_written(watch: RunWatch) -> float:
    """When the run last wrote, by the times inside its files, which copying does not change. 0 if it has none."""
    times = (behavior.history.wall_times for behavior in watch.behaviors)
    return max([watch.alive_at, *(wall_times[-1] for wall_times in times if wall_times)])


def last_ending(watch: RunWatch) -> JournalEntry | None:
    """The journal's entry on how the run ended. None if there is none, or the run has been launched or logged since."""
    last = next(reversed(read_journal(watch.run.path)), None)
    return last if last and last.kind == "end" and last.time >= last_written(watch) else None


def game_events(watch: RunWatch) -> tuple[str, ...]:
    """What befell the game in the last `train`, with its restarts. In an earlier one it may have been another."""
    entries = read_journal(watch.run.path)
    if last_ending(watch):
        entries = entries[:-1]
    latest = itertools.takewhile(lambda entry: entry.kind != "end", reversed(entries))
    return tuple(entry.game for entry in latest if entry.game in GAME_EVENTS)


def has_ended(watch: RunWatch) -> bool:
    """Whether the run is known to be over.

    It used up its budget, `train` saw it end, or the trainer wrote the file that it writes on the way out.
    """
    if watch.is_complete or last_ending(watch):
        return True
    logs = [modified(behavior.source.folder / behavior.history.file) for behavior in watch.behaviors]
    return modified(watch.run.path / "run_logs" / "timers.json") >= max(logs, default=1) > 0


def seems_live(watch: RunWatch) -> bool:
    """Whether the run seems to be training: it has not ended, nor been silent for longer than is usual for it."""
    if has_ended(watch):
        return False
    written = last_written(watch) or modified(watch.run.path)
    waits = [usual_wait(behavior.history) or 0 for behavior in watch.behaviors]
    if written == watch.alive_at:
        # A heartbeat does not wait for summaries.
        waits = []
    return time.time() - written < max(QUIET_SECONDS, QUIET_WAITS * max(waits, default=0))


def state_of(watch: RunWatch) -> str:
    """The run's state in the word that people are shown, such as `training`, `finished` or `failed`."""
    if seems_live(watch):
        return "training"
    last = last_ending(watch)
    if last and last.ending:
        return last.ending
    if watch.is_complete:
        return "finished"
    return "stopped" if has_ended(watch) else "idle"


def run_state(watch: RunWatch) -> RunState:
    """The run's state as the verdict takes it: `live`, `idle`, `ended` or `failed`."""
    last = last_ending(watch)
    if last and last.ending == "failed":
        return "failed"
    if has_ended(watch):
        return "ended"
    if seems_live(watch):
        return "live"
    # Old releases and other frameworks leave no sign of their end.
    return "idle" if has_run_markers(watch.run.path) else "ended"

"""What a callback is, and what it is given."""

from dataclasses import dataclass, field
from typing import Protocol

from mla_watch.launch.process.signals import Stop
from mla_watch.verdict.events import BehaviorEvent


@dataclass
class Poll:
    """One look at the running trainer. Later callbacks see what earlier ones put here."""

    has_ended: bool
    is_stopping: bool
    # Whether this attempt has begun a log, and whether that has a summary.
    has_log: bool = False
    is_training: bool = False
    # The log is not read before the project is, or a replay would have names that the live warnings lacked.
    awaits_project: bool = False
    events: list[BehaviorEvent] = field(default_factory=list)
    stop: Stop | None = None


class Callback(Protocol):
    """One chore, done at each poll."""

    # Begins the sentence that says it failed.
    chore: str

    def on_poll(self, poll: Poll) -> None: ...

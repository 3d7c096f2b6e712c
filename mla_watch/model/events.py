"""What happens to a run, as the console, the journal and notifications hear of it."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Event:
    """Each layer defines the kinds that it knows of."""


@dataclass(frozen=True)
class Message(Event):
    text: str
    # The user should act on it, or at least know.
    is_urgent: bool = False


# Must return at once.
Listener = Callable[[Event], None]

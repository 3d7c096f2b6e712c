"""What happens to a run, as the console, the journal and notifications hear of it."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Event:
    """The base class of all that listeners are told of. Each layer defines the kinds that it knows of."""


@dataclass(frozen=True)
class Message(Event):
    """A line for the user."""

    text: str
    # The user should act on it, or at least know.
    is_urgent: bool = False


# Must return at once.
Listener = Callable[[Event], None]

# What a game may do to a training, by its name in the journal, each with how it is told.
GAME_EVENTS = {
    "non-finite": "sent NaN or an infinite number",
    "exception": "went silent after an exception",
    "crash": "crashed",
    "freeze": "froze",
    "quit": "quit",
}

"""The lines of Unity's log, as they read in a sentence."""

import re

from mla_watch.model.logs.inspection import LogLine
from mla_watch.model.words import quoted

# The Editor and development builds refuse such a number before it is sent.
NOT_FINITE = re.compile(r"(?P<value>NaN|Infinity) (?P<what>\w+) passed to")


def where_logged(line: LogLine) -> str:
    """The place in the game's code, as in " in Car.Update (Car.cs:9)". Empty if the log does not say."""
    return f" in {line.place}" if line.place else ""


def exception_class(exception: LogLine) -> str:
    return exception.text.partition(":")[0]


def exception_text(exception: LogLine) -> str:
    """The exception as a quote, whose stand-in is its class. Its message may hold anything, such as a key."""
    return quoted(exception.text.rstrip("."), stand_in=exception_class(exception))


def fix_for_exception(exception: LogLine) -> str:
    """A sentence or two on what to do about an exception in Unity's log."""
    refused = NOT_FINITE.search(exception.text)
    if not refused:
        return f"Fix the exception{where_logged(exception)}."
    what = "An observation" if refused["what"] == "obs" else "A reward"
    value = "NaN" if refused["value"] == "NaN" else "infinite"
    return f"{what}{where_logged(exception)} is {value}. Look for a division by zero, or a destroyed or runaway object."

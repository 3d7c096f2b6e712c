"""The words that several rules on a trainer config have in common."""

from collections.abc import Iterable

from mla_watch.model.config.position import Position
from mla_watch.model.config.slips import StrayKeys
from mla_watch.model.finding import Finding, Subject
from mla_watch.model.severity import Severity

MOST_LISTED = 8


def finding_at(position: Position, severity: Severity, message: str, fix: str, is_refused: bool = False) -> Finding:
    """A finding on a key of the config, at its line."""
    about = Subject("setting", position.dotted) if position.path else None
    return Finding(severity, message, fix, about=about, location=position.location, is_refused=is_refused)


def listed(keys: Iterable[str]) -> str:
    """The keys as a list in a sentence, such as "`a`, `b` and `c`". A long one ends in "and 3 more"."""
    names = [f"`{key}`" for key in keys]
    if len(names) > MOST_LISTED:
        names[MOST_LISTED - 1 :] = [f"{len(names) - MOST_LISTED + 1} more"]
    if len(names) == 1:
        return names[0]
    return f"{', '.join(names[:-1])} and {names[-1]}"


def what_trainer_does(is_refused: bool, pronoun: str = "it") -> str:
    """Says that the trainer refuses a key or silently ignores it, as the words that follow "the trainer"."""
    return f"refuses {pronoun}" if is_refused else f"ignores {pronoun} and says nothing"


def stray_finding(strays: StrayKeys, severity: Severity) -> Finding:
    """The finding on keys that are in the wrong section, which says where they belong."""
    verb, pronoun = ("is", "it") if len(strays.keys) == 1 else ("are", "them")
    effect = (
        "takes it for a behavior" if strays.is_taken_for_behavior else what_trainer_does(strays.is_refused, pronoun)
    )
    message = f"{listed(strays.keys)} {verb} in the wrong place, and the trainer {effect}."
    home = strays.home
    is_within_behavior = len(home) > 2 and home[0] == "behaviors"
    name = ".".join(map(str, home[2:] if is_within_behavior else home[-1:]))
    if not home:
        fix = f"Move {pronoun} to the top level, with no indent."
    elif not strays.is_home_written:
        fix = f"Move {pronoun} under `{name}`, which you need to add."
    elif home[:-1] == strays.position.path[:-1]:
        fix = f"Indent {pronoun} under `{name}`."
    else:
        fix = f"Move {pronoun} under `{name}`."
    if strays.also_at_home:
        fix += f" It has {listed(strays.also_at_home)} already: keep the value that you mean."
    return finding_at(strays.position, severity, message, fix, strays.is_refused)

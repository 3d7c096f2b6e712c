"""The two shapes that a difference has: a value that changed, and members that came or went."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Generic, TypeVar

Value = TypeVar("Value")


@dataclass(frozen=True)
class Change(Generic[Value]):
    """A value that is not what it was."""

    old: Value
    new: Value


@dataclass(frozen=True)
class Membership(Generic[Value]):
    """What a collection lost and gained. It is false if nothing did."""

    gone: tuple[Value, ...] = ()
    added: tuple[Value, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.gone or self.added)


def change_of(old: Value | None, new: Value | None) -> Change[Value] | None:
    """The change from `old` to `new`. None if the two are the same, or if one is not known."""
    if old is None or new is None or old == new:
        return None
    return Change(old, new)


def membership_of(old: Collection[str], new: Collection[str]) -> Membership[str]:
    """The names that came and went, sorted."""
    return Membership(gone=tuple(sorted(set(old) - set(new))), added=tuple(sorted(set(new) - set(old))))

"""Sentences that keep the user's source apart from our own words, so that a view can leave it out.

Source is what a user may not want to share: C# expressions, the variables that actions are read into, and the text
of the game's exceptions. Files, lines, and the names of classes, methods, tags and Inspector fields are not.
"""

import dataclasses
from collections.abc import Iterable
from typing import Any, TypeVar, cast

Data = TypeVar("Data")


@dataclasses.dataclass(frozen=True)
class Quote:
    """A piece of source, and what stands in its place where it is left out."""

    text: str
    stand_in: str = ""


class Words(str):
    """A sentence, or a part of one. As a string it has no source: only `in_full` gives that.

    So a mistake loses the source, and never leaks it. `+` and `joined` keep it. An f-string and `str` drop it.
    """

    parts: tuple[str | Quote, ...]

    def __new__(cls, *parts: str | Quote) -> "Words":
        words = super().__new__(cls, "".join(part.stand_in if isinstance(part, Quote) else part for part in parts))
        words.parts = parts
        return words

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.parts

    def __add__(self, after: str) -> "Words":
        return Words(self, after)

    def __radd__(self, before: str) -> "Words":
        return Words(before, self)


def quoted(source: str, stand_in: str = "") -> Words:
    """Marks text as the user's source, so that `stand_in` shows in its place unless `in_full` is asked."""
    return Words(Quote(source, stand_in))


def joined(separator: str, texts: Iterable[str]) -> Words:
    """Joins texts and keeps the source that they quote, which `separator.join` would drop."""
    parts = [part for text in texts for part in (separator, text)]
    return Words(*parts[1:])


def in_full(data: Data) -> Data:
    """A sentence as a plain string with its source, or a copy of some data with every sentence in it made so."""
    return cast(Data, _in_full(data))


def _in_full(data: Any) -> Any:
    if isinstance(data, Words):
        return "".join(part.text if isinstance(part, Quote) else _in_full(part) for part in data.parts)
    if type(data) in (list, tuple):
        return type(data)(map(_in_full, data))
    if type(data) is dict:
        return {key: _in_full(value) for key, value in data.items()}
    if dataclasses.is_dataclass(data) and not isinstance(data, type):
        fields = (field.name for field in dataclasses.fields(data) if field.init)
        return dataclasses.replace(data, **{name: _in_full(getattr(data, name)) for name in fields})
    return data

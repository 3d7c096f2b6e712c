"""Reads the JSON records that we store. Each is a dataclass, and carries its `format`."""

import functools
from pathlib import Path
from typing import Any, TypeVar, cast

from mla_watch.model.errors import MlaWatchError

from .files import read_json

FORMAT = 1

Record = TypeVar("Record")


def parse_record(kind: type[Record], stored: object) -> Record | None:
    """Builds a record from JSON data. None if it does not fit. Unknown keys are passed over."""
    try:
        record: Record = _adapter(cast(type, kind)).validate_python(stored)
    except ValueError:
        return None
    return record


def read_record(kind: type[Record], path: Path) -> Record | None:
    """The record in a file. None if it is missing or damaged, or of a later format, whose keys may differ."""
    stored = read_json(path)
    return parse_record(kind, stored) if stored and not _is_later(stored) else None


def refuse_later_format(*paths: Path) -> None:
    """Raises if a newer mla-watch wrote one of these records, which are about to be built on or replaced."""
    for path in paths:
        if _is_later(read_json(path)):
            raise MlaWatchError(
                f"{path} was written by a newer mla-watch, so it was left alone. Update mla-watch, and try again."
            )


def _is_later(stored: dict[str, Any]) -> bool:
    """Whether a record's `format` is one that this release does not know, as a newer mla-watch would write."""
    return stored.get("format", FORMAT) not in range(FORMAT + 1)


@functools.cache
def _adapter(kind: type) -> Any:
    """The pydantic validator that builds this kind of record from JSON data."""
    # It takes a moment to load, and many runs have no records.
    from pydantic import TypeAdapter

    return TypeAdapter(kind)

"""Our own flags in a launch's record: what is written, and the one reader of what any release wrote."""

from dataclasses import replace
from typing import Any

from mla_watch.model.errors import MlaWatchError
from mla_watch.runs.records.launch import LaunchRecord
from mla_watch.system.stored import parse_record

from .flags import DECLARED, Flags
from .practice import Practice

PRACTICE_FLAGS = ("practice", "practice_variant", "practice_fault")


def with_flags_stored(record: LaunchRecord, flags: Flags, practice: Practice | None) -> LaunchRecord:
    """The record with the flags that are repeated. Their text is written too, as it is part of the format."""
    repeated = flags.repeated()
    values = repeated.given()
    if practice:
        values |= practice.flags.given()
    return replace(record, flags=values, own_flags=repeated.words(), practice=str(practice or ""))


def stored_flags(record: LaunchRecord) -> Flags:
    """The flags that a launch left to be repeated, with those of its practice game."""
    stored = _from_text(record) if record.flags is None else record.flags
    values = {}
    for name, value in stored.items():
        # A record may be a stranger's, so it cannot give a flag such as --listen or --notify.
        is_allowed = name in PRACTICE_FLAGS or (name in DECLARED and DECLARED[name].is_repeated)
        parsed = parse_record(Flags, {name: value}) if is_allowed else None
        if parsed is None:
            raise MlaWatchError(
                f"The run's record has the flag {_as_typed(name, value)}, which this release cannot read. "
                "Start a new run with `mla-watch train`."
            )
        values[name] = getattr(parsed, name)
    return Flags(**values)


def _from_text(record: LaunchRecord) -> dict[str, Any]:
    """The flags' values by name, from a record that has them only as text.

    Earlier releases stored only text: `--max-time=1h` for a flag, and `rays, nan@100` for the practice game.
    """
    values: dict[str, Any] = {}
    for word in record.own_flags:
        spelling, has_value, text = word.partition("=")
        name = spelling.removeprefix("--").replace("-", "_")
        if name in DECLARED and DECLARED[name].adds_up:
            values.setdefault(name, []).append(text)
        else:
            values[name] = text if has_value else True
    if record.practice:
        variant, *faults = record.practice.split(", ")
        values |= {"practice": True, "practice_variant": variant, "practice_fault": faults}
    return values


def _as_typed(name: str, value: Any) -> str:
    spelling = f"--{name.replace('_', '-')}"
    return spelling if value is True else f"{spelling}={value}"

"""CSV logs, for runs that have no event file: old ML-Agents' own, and `progress.csv`."""

import itertools
import math
import re
from collections.abc import Iterator
from pathlib import Path

from .csv_table import Table, read_table
from .entries import Damage, Entry
from .framework import UNKNOWN, Framework
from .frameworks import all_frameworks, recognise

MISSING = {"", "none", "null", "n/a", "na", "#n/a", "-"}
# `1.234` is a step only if the point separates thousands, and a guess would move the whole curve.
WHOLE_NUMBER = re.compile(r"\d{1,18}([.,]0{1,2})?|\d(\.\d+)?[eE]\+?(0?\d|1[0-7])")


def step_columns() -> list[str]:
    return [name for framework in all_frameworks() for name in framework.csv_steps]


def is_csv_log(path: Path) -> bool:
    try:
        table = read_table(path, step_columns(), head_only=True)
    except (OSError, ValueError):
        return False
    return table is not None and _framework(table) is not UNKNOWN


class CsvTail:
    """Spreadsheets save in too many ways to read by the byte, so a changed file is parsed again."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._size: int | None = None
        self._entries_given = 0

    def was_replaced(self) -> bool:
        try:
            return self.path.stat().st_size < (self._size or 0)
        except OSError:
            return False

    def read(self) -> Iterator[list[Entry]]:
        try:
            if (size := self.path.stat().st_size) == self._size:
                return
            self._size = size
            if not (table := read_table(self.path, step_columns())):
                raise ValueError(f"has no header row with a step column, such as {step_columns()[0]!r}")
            entries = itertools.islice(table_entries(table, self.path.name), self._entries_given, None)
            while batch := list(itertools.islice(entries, 20_000)):
                self._entries_given += len(batch)
                yield batch
        except OSError as error:
            yield [Damage(self.path.name, f"cannot be opened ({error.strerror})")]
        except ValueError as error:
            yield [Damage(self.path.name, str(error))]


def table_entries(table: Table, file: str) -> Iterator[Entry]:
    framework = _framework(table)
    tags = [framework.csv_prefix + name for name in table.header]
    # Other columns may hold anything, such as dates and host names.
    needs_a_number = [framework.meaning(tag) is not None for tag in tags]
    if twice := [tag for tag, needed in zip(tags, needs_a_number, strict=True) if needed and tags.count(tag) > 1]:
        yield Damage(file, f"has two columns called {twice[0]!r}; delete one")
        return
    time_column = table.header.index("timestamp") if "timestamp" in table.header else None
    for line, cells in table.rows:
        if cells == table.header or cells[0].startswith("#"):
            continue
        if any(cells[len(tags) :]):
            yield Damage(file, f"has more cells than columns on line {line}; a decimal comma may split a number")
            continue
        step_text = cells[table.step_column] if table.step_column < len(cells) else ""
        if not WHOLE_NUMBER.fullmatch(step_text):
            yield Damage(file, f"has {step_text[:40]!r} for a step on line {line}; write steps in plain digits")
            continue
        values = [_number(cell, table.delimiter) for cell in cells]
        step = int(values[table.step_column] or 0)
        wall_time = (values[time_column] if time_column is not None and time_column < len(cells) else 0) or 0.0
        for index, (tag, value) in enumerate(zip(tags, values, strict=False)):
            if value is None and needs_a_number[index] and cells[index].casefold() not in MISSING:
                yield Damage(file, f"has {cells[index][:40]!r} for {tag} on line {line}; write a plain number")
            # RLlib writes NaN where it has nothing to say, and leaves those out of its event file.
            elif value is not None and tag and index != table.step_column:  # noqa: SIM102
                if not (framework.csv_prefix and math.isnan(value)):
                    yield tag, step, wall_time, value


def _framework(table: Table) -> Framework:
    step = table.header[table.step_column].casefold()
    for framework in all_frameworks():
        if step in map(str.casefold, framework.csv_steps):
            return framework if any(recognise(framework.csv_prefix + name) for name in table.header) else UNKNOWN
    return UNKNOWN


def _number(cell: str, delimiter: str) -> float | None:
    """Where a semicolon splits cells, a comma is the decimal point."""
    try:
        return float(cell.replace("\N{MINUS SIGN}", "-").replace(",", "." if delimiter == ";" else ","))
    except ValueError:
        return None

"""Turns the cells of a CSV log into the entries that an event file would give."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from mla_watch.model.logs.entries import Damage, Entry
from mla_watch.model.logs.framework import UNKNOWN, Framework
from mla_watch.sources.logs.frameworks import all_frameworks, recognise

from .downloaded_curve import VALUE, WALL_TIME, is_downloaded_curve, tag_in_name
from .rows import WHOLE_NUMBER
from .table import Row, Table

# What people and programs write for no value.
MISSING = {"", "none", "null", "n/a", "na", "#n/a", "-"}
EXAMPLE_NAME = "run-NAME-tag-Environment_Cumulative Reward.csv"


@dataclass(frozen=True)
class _Columns:
    """What each column of a table holds."""

    framework: Framework
    # Empty for a column that is no curve.
    tags: list[str]
    # The tags that mean something to us. Other columns may hold anything, such as dates and host names.
    known_tags: frozenset[str]
    time_column: int | None


def framework_of(table: Table) -> Framework:
    """The framework that wrote a table, by the names of its columns."""
    step_name = table.header[table.step_column].casefold()
    for framework in all_frameworks():
        if step_name in map(str.casefold, framework.csv_steps):
            has_known_column = any(recognise(framework.csv_prefix + name) for name in table.header)
            return framework if has_known_column else UNKNOWN
    return UNKNOWN


def table_entries(table: Table, file_name: str) -> Iterator[Entry]:
    """Every number of the table as a point of its curve, and damage for each cell that cannot be read."""
    if is_downloaded_curve(table) and not tag_in_name(file_name):
        reason = f"is a curve from TensorBoard, and its name does not say which; name it like {EXAMPLE_NAME!r}"
        yield Damage(file_name, reason)
    columns = _columns_of(table, file_name)
    for tag in columns.tags:
        if tag in columns.known_tags and columns.tags.count(tag) > 1:
            yield Damage(file_name, f"has two columns called {tag!r}; delete one")
            return
    for row in table.rows:
        if row.cells != table.header and not row.cells[0].startswith("#"):
            yield from _row_entries(row, table, columns, file_name)


def _columns_of(table: Table, file_name: str) -> _Columns:
    """Works out which framework wrote a table, the tag of each column, and which column has the time."""
    time_column: int | None
    if is_downloaded_curve(table):
        curve = tag_in_name(file_name)
        framework = recognise(curve or "") or UNKNOWN
        tags = [(curve or name) if name.casefold() == VALUE else "" for name in table.header]
        time_column = [name.casefold() for name in table.header].index(WALL_TIME)
    else:
        framework = framework_of(table)
        tags = [framework.csv_prefix + name for name in table.header]
        time_column = table.header.index("timestamp") if "timestamp" in table.header else None
    known_tags = frozenset(tag for tag in tags if framework.meaning(tag) is not None)
    return _Columns(framework, tags, known_tags, time_column)


def _row_entries(row: Row, table: Table, columns: _Columns, file_name: str) -> Iterator[Entry]:
    """A point for each number in one row, and damage for what cannot be read in it."""
    if any(row.cells[len(columns.tags) :]):
        yield Damage(file_name, f"has more cells than columns on line {row.line}; a decimal comma may split a number")
        return
    step_text = row.cell(table.step_column)
    if not WHOLE_NUMBER.fullmatch(step_text):
        yield Damage(file_name, f"has {step_text[:40]!r} for a step on line {row.line}; write steps in plain digits")
        return
    step = int(_number(step_text, table.delimiter) or 0)
    wall_time = 0.0
    if columns.time_column is not None:
        wall_time = _number(row.cell(columns.time_column), table.delimiter) or 0.0
    # RLlib writes NaN where it has nothing to say, and leaves those out of its event file.
    skips_nan = bool(columns.framework.csv_prefix)
    for column, (tag, cell) in enumerate(zip(columns.tags, row.cells, strict=False)):
        value = _number(cell, table.delimiter)
        if value is None:
            if tag in columns.known_tags and cell.casefold() not in MISSING:
                yield Damage(file_name, f"has {cell[:40]!r} for {tag} on line {row.line}; write a plain number")
        elif tag and column != table.step_column and not (skips_nan and math.isnan(value)):
            yield tag, step, wall_time, value


def _number(cell: str, delimiter: str) -> float | None:
    """The number in a cell, if it holds one. Where a semicolon splits cells, a comma is the decimal point."""
    if delimiter == ";":
        cell = cell.replace(",", ".")
    try:
        return float(cell.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None

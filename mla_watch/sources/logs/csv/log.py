"""CSV logs, for runs that have no event file: old ML-Agents' own, `progress.csv`, and TensorBoard's downloads."""

import itertools
import math
import time
from collections.abc import Iterator
from pathlib import Path

from mla_watch.model.logs.entries import Damage, Entry
from mla_watch.model.logs.framework import UNKNOWN, Framework
from mla_watch.sources.logs.frameworks import all_frameworks, recognise

from .downloaded_curve import STEP, is_downloaded_curve, tag_in_name
from .rows import WHOLE_NUMBER, whole_rows_in_order
from .table import Table, read_table

MISSING = {"", "none", "null", "n/a", "na", "#n/a", "-"}
# A file that has not grown for this long is finished, so a last row with no newline is whole.
QUIET_SECONDS = 5


def step_columns() -> list[str]:
    return [*(name for framework in all_frameworks() for name in framework.csv_steps), STEP]


def is_csv_log(path: Path) -> bool:
    try:
        table = read_table(path, step_columns(), head_only=True)
    except (OSError, ValueError):
        return False
    if table and is_downloaded_curve(table):
        return tag_in_name(path.name) is not None
    return table is not None and _framework(table) is not UNKNOWN


class CsvTail:
    """Spreadsheets save in too many ways to read by the byte, so a changed file is parsed again."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._size: int | None = None
        self._entries_given = 0
        # Whether what was given stays true when the file grows.
        self._can_go_on = True
        self._waits_until = math.inf

    def was_replaced(self) -> bool:
        try:
            size = self.path.stat().st_size
        except OSError:
            return False
        return size < (self._size or 0) or (size != self._size and not self._can_go_on)

    def read(self) -> Iterator[list[Entry]]:
        try:
            if (size := self.path.stat().st_size) == self._size and time.monotonic() < self._waits_until:
                return
            is_growing = self._size not in (None, size)
            self._size, self._waits_until = size, math.inf
            table = read_table(self.path, step_columns())
            if not table or (table.header[table.step_column].casefold() == STEP and not is_downloaded_curve(table)):
                raise ValueError(f"has no header row with a step column, such as {step_columns()[0]!r}")
            if is_growing and not table.ends_with_newline:
                self._waits_until = time.monotonic() + QUIET_SECONDS
            table, self._can_go_on = whole_rows_in_order(table, is_growing)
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
    time_column = table.header.index("timestamp") if "timestamp" in table.header else None
    if is_downloaded_curve(table):
        if not (curve := tag_in_name(file)):
            example = "run-NAME-tag-Environment_Cumulative Reward.csv"
            yield Damage(
                file, f"is a curve from TensorBoard, and its name does not say which; name it like {example!r}"
            )
        tags = [(curve or name) if name.casefold() == "value" else "" for name in table.header]
        framework = recognise(curve or "") or UNKNOWN
        time_column = [name.casefold() for name in table.header].index("wall time")
    # Other columns may hold anything, such as dates and host names.
    needs_a_number = [framework.meaning(tag) is not None for tag in tags]
    if twice := [tag for tag, needed in zip(tags, needs_a_number, strict=True) if needed and tags.count(tag) > 1]:
        yield Damage(file, f"has two columns called {twice[0]!r}; delete one")
        return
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

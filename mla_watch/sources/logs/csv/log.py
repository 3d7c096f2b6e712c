"""CSV logs, for runs that have no event file: old ML-Agents' own, `progress.csv`, and TensorBoard's downloads."""

import itertools
import math
import time
from collections.abc import Iterator
from pathlib import Path

from mla_watch.model.logs.entries import Damage, Entry
from mla_watch.model.logs.framework import UNKNOWN
from mla_watch.sources.logs.frameworks import all_frameworks

from .downloaded_curve import STEP, is_downloaded_curve, tag_in_name
from .entries import framework_of, table_entries
from .rows import whole_rows_in_order
from .table import Table, read_table

# A file that has not grown for this long is finished, so a last row with no newline is whole.
QUIET_SECONDS = 5
BATCH_ENTRIES = 20_000


def step_columns() -> list[str]:
    """The names that a column of steps may have, the most telling first."""
    return [*(name for framework in all_frameworks() for name in framework.csv_steps), STEP]


def is_csv_log(path: Path) -> bool:
    """Whether a file is a training log, by its first rows."""
    try:
        table = read_table(path, step_columns(), head_only=True)
    except (OSError, ValueError):
        return False
    if table is None:
        return False
    if is_downloaded_curve(table):
        return tag_in_name(path.name) is not None
    return framework_of(table) is not UNKNOWN


class CsvTail:
    """Follows a CSV log as it grows.

    Spreadsheets save in too many ways to read by the byte, so a changed file is parsed again.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._size: int | None = None
        self._entries_given = 0
        # Whether what was given stays true when the file grows.
        self._can_go_on = True
        # When to read the file again although it has not grown.
        self._waits_until = math.inf

    def was_replaced(self) -> bool:
        """Whether the file must be read again from its start."""
        try:
            size = self.path.stat().st_size
        except OSError:
            return False
        return size < (self._size or 0) or (size != self._size and not self._can_go_on)

    def read(self) -> Iterator[list[Entry]]:
        """The entries that are new since the last call, in batches."""
        try:
            table = self._table_if_changed()
            if table is None:
                return
            entries = itertools.islice(table_entries(table, self.path.name), self._entries_given, None)
            while batch := list(itertools.islice(entries, BATCH_ENTRIES)):
                self._entries_given += len(batch)
                yield batch
        except OSError as error:
            yield [Damage(self.path.name, f"cannot be opened ({error.strerror})")]
        except ValueError as error:
            yield [Damage(self.path.name, str(error))]

    def _table_if_changed(self) -> Table | None:
        """The file's table, parsed afresh, or None if there is nothing new to read.

        Raises OSError, and ValueError with the reason for the user.
        """
        size = self.path.stat().st_size
        if size == self._size and time.monotonic() < self._waits_until:
            return None
        is_growing = self._size not in (None, size)
        self._size = size
        self._waits_until = math.inf
        table = read_table(self.path, step_columns())
        if not table or (table.header[table.step_column].casefold() == STEP and not is_downloaded_curve(table)):
            raise ValueError(f"has no header row with a step column, such as {step_columns()[0]!r}")
        if is_growing and not table.ends_with_newline:
            self._waits_until = time.monotonic() + QUIET_SECONDS
        table, self._can_go_on = whole_rows_in_order(table, is_growing)
        return table

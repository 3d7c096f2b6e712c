"""Which rows of a CSV log count, and in what order. A step that goes back would erase the history before it."""

import itertools
import re
from dataclasses import replace
from typing import NamedTuple

from .table import Row, Table

# `1.234` is a step only if the point separates thousands, and a guess would move the whole curve.
WHOLE_NUMBER = re.compile(r"\d{1,18}([.,]0{1,2})?|\d(\.\d+)?[eE]\+?(0?\d|1[0-7])")
UNFINISHED_NUMBER = re.compile(r"[-+]|[-+.\d]+[eE][-+]?")
# A resume goes back now and then. A table that does so this often was sorted by another column.
SHUFFLED_SHARE = 0.25
SHUFFLED_FALLS = 3
LAST_ROWS = 20


class Turns(NamedTuple):
    """How often the step rises from one row to the next, and how often it falls."""

    rises: int
    falls: int


def whole_rows_in_order(table: Table, is_growing: bool) -> tuple[Table, bool]:
    """The table with its oldest row first, and without a last line that was cut.

    Also says whether more text in the file could only add rows after these.
    """
    rows = list(table.rows)
    may_change = bool(rows) and not table.ends_with_newline
    if rows and ((may_change and is_growing) or _last_is_cut(table, rows)):
        rows.pop()
        may_change = False
    rises, falls = _turns(table, rows)
    if min(rises, falls) >= max(SHUFFLED_FALLS, SHUFFLED_SHARE * (rises + falls)):
        rows.sort(key=lambda row: _step(table, row) or 0)
        may_change = True
    elif falls > rises:
        rows.reverse()
        may_change = True
    elif lone_fall := _lone_fall_at_end(table, rows):
        may_change = may_change or lone_fall is not rows[-1]
        rows.remove(lone_fall)
    return replace(table, rows=iter(rows)), not may_change


def _lone_fall_at_end(table: Table, rows: list[Row]) -> Row | None:
    """The last row with a step, if that step goes back.

    A spreadsheet pads a cut line, so only a second row shows that steps really went back.
    """
    last_two = [row for row in rows[-LAST_ROWS:] if _step(table, row) is not None][-2:]
    return last_two[-1] if _turns(table, last_two).falls else None


def _last_is_cut(table: Table, rows: list[Row]) -> bool:
    """Whether the writer was stopped in the middle of the last line."""
    *earlier, last = rows
    # Some programs leave out empty cells at the end of every row.
    is_short = len(last.cells) < min((len(row.cells) for row in earlier), default=len(table.header))
    if not table.ends_with_newline and (is_short or UNFINISHED_NUMBER.fullmatch(last.cells[-1])):
        return True
    ends_in_step = len(last.cells) - 1 == table.step_column
    if not ends_in_step or not earlier or (table.ends_with_newline and not is_short):
        return False
    # The step has lost digits if it breaks the order.
    rises, falls = _turns(table, earlier)
    return rises >= falls and (_step(table, last) or 0) < (_step(table, earlier[-1]) or 0)


def _turns(table: Table, rows: list[Row]) -> Turns:
    steps = [step for row in rows if (step := _step(table, row)) is not None]
    changes = [after - before for before, after in itertools.pairwise(steps)]
    return Turns(rises=sum(change > 0 for change in changes), falls=sum(change < 0 for change in changes))


def _step(table: Table, row: Row) -> float | None:
    """The step of a row. None if its cell holds no whole number."""
    text = row.cell(table.step_column)
    return float(text.replace(",", ".")) if WHOLE_NUMBER.fullmatch(text) else None

"""Which rows of a CSV log count, and in what order. A step that goes back would erase the history before it."""

import itertools
import re
from dataclasses import replace

from .table import Row, Table

# `1.234` is a step only if the point separates thousands, and a guess would move the whole curve.
WHOLE_NUMBER = re.compile(r"\d{1,18}([.,]0{1,2})?|\d(\.\d+)?[eE]\+?(0?\d|1[0-7])")
# A resume goes back now and then. A table that does so this often was sorted by another column.
SHUFFLED_SHARE, SHUFFLED_FALLS = 0.25, 3
LAST_ROWS = 20


def whole_rows_in_order(table: Table, is_growing: bool) -> tuple[Table, bool]:
    """Oldest first, without a cut last line. Also whether more text in the file could only add rows after these."""
    rows = list(table.rows)
    is_open = bool(rows) and not table.ends_with_newline
    if rows and ((is_open and is_growing) or _last_is_cut(table, rows)):
        rows.pop()
        is_open = False
    rises, falls = _turns(table, rows)
    if min(rises, falls) >= max(SHUFFLED_FALLS, SHUFFLED_SHARE * (rises + falls)):
        rows.sort(key=lambda row: _step(table, row) or 0)
    elif falls > rises:
        rows.reverse()
    else:
        # A spreadsheet pads a cut line, so only a second row shows that steps really went back.
        last = [row for row in rows[-LAST_ROWS:] if _step(table, row) is not None][-2:]
        if _turns(table, last) == (0, 1):
            is_open |= last[-1] is not rows[-1]
            rows = [row for row in rows if row is not last[-1]]
        return replace(table, rows=iter(rows)), not is_open
    return replace(table, rows=iter(rows)), False


def _last_is_cut(table: Table, rows: list[Row]) -> bool:
    *earlier, (_, cells) = rows
    # Some programs leave out empty cells at the end of every row.
    is_short = len(cells) < min((len(row) for _, row in earlier), default=len(table.header))
    if not table.ends_with_newline and (is_short or re.fullmatch(r"[-+]|[-+.\d]+[eE][-+]?", cells[-1])):
        return True
    if len(cells) - 1 != table.step_column or not earlier or (table.ends_with_newline and not is_short):
        return False
    # The line ends in its step, which has lost digits if it breaks the order.
    rises, falls = _turns(table, earlier)
    return rises >= falls and (_step(table, rows[-1]) or 0) < (_step(table, earlier[-1]) or 0)


def _turns(table: Table, rows: list[Row]) -> tuple[int, int]:
    """How often the step rises from one row to the next, and how often it falls."""
    pairs = list(itertools.pairwise(step for row in rows if (step := _step(table, row)) is not None))
    return sum(a < b for a, b in pairs), sum(a > b for a, b in pairs)


def _step(table: Table, row: Row) -> float | None:
    text = "".join(row[1][table.step_column : table.step_column + 1])
    return float(text.replace(",", ".")) if WHOLE_NUMBER.fullmatch(text) else None

"""Finds the table in a CSV file, however a spreadsheet has saved it."""

import csv
import io
import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from mla_watch.system.files import decode

MAX_BYTES = 256 * 1024 * 1024
HEAD_BYTES = 256 * 1024
HEADER_WITHIN_ROWS = 20
DELIMITERS = ",;\t|"

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Table:
    header: list[str]
    step_column: int
    delimiter: str
    # Each with its line number.
    rows: Iterator[Row]
    ends_with_newline: bool


def read_table(path: Path, step_names: Collection[str], head_only: bool = False) -> Table | None:
    """None if no row names a step column. Raises OSError, and ValueError with the reason for the user."""
    with path.open("rb") as file:
        if not head_only and path.stat().st_size > MAX_BYTES:
            raise ValueError(f"is larger than {MAX_BYTES >> 20} MB, the limit for a CSV log")
        data = file.read(HEAD_BYTES if head_only else None)
    return parse_table(decode(data).text, step_names)


def parse_table(text: str, step_names: Collection[str]) -> Table | None:
    # Old ML-Agents on Windows ends lines with two returns.
    text = text.replace("\r\r\n", "\n").replace("\0", "")
    for delimiter in DELIMITERS:
        rows = _rows(text, delimiter)
        for _, cells in itertools.islice(rows, HEADER_WITHIN_ROWS):
            folded = [cell.casefold() for cell in cells]
            steps = [folded.index(name.casefold()) for name in step_names if name.casefold() in folded]
            if steps and sum(map(bool, cells)) > 1:
                return Table(cells, steps[0], delimiter, rows, text.endswith(("\n", "\r")))
    return None


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    while True:
        # RLlib puts whole lists into one cell. The limit is the whole process's, so it is put back.
        callers_limit = csv.field_size_limit(MAX_BYTES)
        try:
            row = next(reader, None)
        finally:
            csv.field_size_limit(callers_limit)
        if row is None:
            return
        if any(cells := [cell.strip() for cell in row]):
            yield reader.line_num, cells

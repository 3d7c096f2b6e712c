"""Finds the table in a CSV file, however a spreadsheet has saved it."""

import csv
import io
import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mla_watch.system.files import decode

MAX_BYTES = 256 * 1024 * 1024
HEAD_BYTES = 256 * 1024
HEADER_WITHIN_ROWS = 20
DELIMITERS = ",;\t|"


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        """The text in one column. Empty where the row is too short."""
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    """A header, and the rows below it that hold anything. The rows can be gone through once."""

    header: list[str]
    step_column: int
    delimiter: str
    rows: Iterator[Row]
    ends_with_newline: bool


def read_table(path: Path, step_names: Collection[str], head_only: bool = False) -> Table | None:
    """The table in a file. None if no row has one of `step_names`.

    Raises OSError, and ValueError with the reason for the user.
    """
    with path.open("rb") as file:
        if not head_only and path.stat().st_size > MAX_BYTES:
            raise ValueError(f"is larger than {MAX_BYTES >> 20} MB, the limit for a CSV log")
        data = file.read(HEAD_BYTES if head_only else None)
    return parse_table(decode(data).text, step_names)


def parse_table(text: str, step_names: Collection[str]) -> Table | None:
    """Tries each delimiter, and takes the first row that names a step column for the header."""
    # Old ML-Agents on Windows ends lines with two returns. The `csv` module of Python 3.10 refuses a zero byte.
    text = text.replace("\r\r\n", "\n").replace("\0", "")
    for delimiter in DELIMITERS:
        rows = _rows(text, delimiter)
        for _, cells in itertools.islice(rows, HEADER_WITHIN_ROWS):
            folded = [cell.casefold() for cell in cells]
            step_columns = [folded.index(name.casefold()) for name in step_names if name.casefold() in folded]
            if step_columns and sum(map(bool, cells)) > 1:
                return Table(
                    header=cells,
                    step_column=step_columns[0],
                    delimiter=delimiter,
                    rows=rows,
                    ends_with_newline=text.endswith(("\n", "\r")),
                )
    return None


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    """The rows of CSV text that hold anything, with their line numbers and their cells stripped."""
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
        cells = [cell.strip() for cell in row]
        if any(cells):
            yield Row(reader.line_num, cells)

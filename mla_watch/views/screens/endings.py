"""The table of how episodes end, which `train`, `check`, `evaluate` and `playtest` all show."""

from rich.table import Table

from mla_watch.measures.breakdown import Breakdown
from mla_watch.views.console.terminal import Terminal, plain
from mla_watch.views.formats.breakdown_text import ending_rows


def show_endings(terminal: Terminal, breakdown: Breakdown, indent: int = 2) -> None:
    """Prints a row for each ending, or nothing if no episode has ended."""
    if not breakdown.endings:
        return
    (title, *head), *rows = ending_rows(breakdown)
    table = Table(box=None, pad_edge=False, header_style="bold")
    table.add_column(title, overflow="fold")
    # Only the column of lines has no heading. It and the names wrap, so that the figures stay whole.
    for heading in head:
        table.add_column(heading, overflow="fold", no_wrap=bool(heading), justify="right" if heading else "left")
    for name, *cells in rows:
        table.add_row(plain("  " + name), *map(plain, cells))
    terminal.show(table, indent=indent)

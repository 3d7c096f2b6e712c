"""Fits a long list to one screen."""

import bisect
import shutil
from collections.abc import Callable

from rich.console import Group, RenderableType
from rich.text import Text

from mla_watch.model.wording import plural
from mla_watch.views.console.terminal import Terminal, prose

# Columns and rows, where no window tells its size.
USUAL_WINDOW = (80, 24)


def screen_lines() -> int:
    """The lines that a command may print without scrolling. One row of the window is for the prompt."""
    return shutil.get_terminal_size(USUAL_WINDOW).lines - 1


def height_of(terminal: Terminal, *parts: RenderableType) -> int:
    return len(terminal.console.render_lines(Group(*parts)))


def most_that_fit(total: int, lines: int, height_with: Callable[[int], int], least: int = 1) -> int:
    """How many of `total` items fit in so many lines, or `least` if fewer do. `height_with` measures a count."""
    # Tried apart, as all of them need no line that counts the rest.
    if total <= least or (total <= lines and height_with(total) <= lines):
        return total
    counts = range(least + 1, min(total, lines))
    return least + bisect.bisect_right(counts, lines, key=height_with)


def more_runs(count: int, empty: int) -> Text:
    """The line that counts the runs which are left out. `empty` of them have nothing to show."""
    text = plural(count, "more run")
    if empty:
        text += f" ({empty:,} empty)"
    return prose(f"And {text}. Add `--all` to see them.", "dim")

"""What changed in the game, cut to fit a screen."""

from collections.abc import Sequence

from rich.text import Text

from mla_watch.model.wording import plural
from mla_watch.views.console.terminal import plain, prose

MOST_SENTENCES, MOST_ROWS = 8, 10
# A line of generated code may be very long.
LONGEST_ROW = 200
STYLES = {"+": "green", "-": "red"}


def change_lines(sentences: Sequence[str], rows: Sequence[str], way_to_all: str, lead: str = "") -> list[Text]:
    """`rows` are those of `source_rows`."""
    lines = [plain(lead + each) for each in sentences[:MOST_SENTENCES]]
    for row in rows[:MOST_ROWS]:
        lines.append(plain(row if len(row) <= LONGEST_ROW else f"{row[:LONGEST_ROW]}...", STYLES[row[0]]))
    left = {"more change": len(sentences) - MOST_SENTENCES, "more line": len(rows) - MOST_ROWS}
    if hidden := " and ".join(plural(count, noun) for noun, count in left.items() if count > 0):
        lines.append(prose(f"Not shown: {hidden}. {way_to_all}", "dim"))
    return lines

"""A comparison on one screen."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from mla_watch.comparison.compare import BehaviorComparison, Comparison, pair_up, smooth
from mla_watch.comparison.track import Track
from mla_watch.display.console.chart import chart, key_of
from mla_watch.display.console.terminal import Terminal, plain, prose
from mla_watch.display.formats.comparison_text import (
    Rows,
    caption,
    fact_rows,
    game_lists,
    group_rows,
    note_lines,
    setting_rows,
    transposed,
)
from mla_watch.logs.metrics import Metric

SMALL_CHARTS = (Metric.VALUE_LOSS.label, Metric.ENTROPY.label)
LABEL_WIDTH, RUN_WIDTH = 22, 16
MAIN_HEIGHTS, SMALL_HEIGHT = (7, 12), 7


def comparison_screen(terminal: Terminal, comparison: Comparison, tracks: Sequence[Track]) -> RenderableType:
    pairs = pair_up(tracks)
    return Group(
        *(part for behavior in comparison.behaviors for part in _behavior(terminal, behavior, pairs[behavior.name]))
    )


def table_of(rows: Rows, keys: Sequence[Text] = ()) -> Table:
    """`keys` go before the headings of all but the first column."""
    table = Table(box=None, pad_edge=False, header_style="bold")
    for index, heading in enumerate(rows[0]):
        key = Text.assemble(keys[index - 1], " ") if keys and index else Text()
        table.add_column(key + plain(heading), overflow="fold")
    for row in rows[1:]:
        table.add_row(*map(plain, row))
    return table


def _behavior(terminal: Terminal, behavior: BehaviorComparison, tracks: Sequence[Track]) -> list[RenderableType]:
    groups = [group.name for group in behavior.groups]
    colours = [
        groups.index(run.group) if run.group in groups else len(groups) + n for n, run in enumerate(behavior.runs)
    ]

    def draw(metric: str, width: int, height: int) -> Text:
        curves = [smooth(track.curves[metric], behavior.window_steps) for track in tracks]
        return chart(terminal, list(zip(colours, curves, strict=True)), width, height)

    text = Group(
        *_tables(terminal, behavior, [key_of(terminal, colour) for colour in colours]),
        prose(behavior.conclusion, "bold"),
        *(prose(remark, "dim") for remark in behavior.remarks),
        Text(),
    )
    # The charts get what the text, the heading and the prompt leave of the window.
    room = terminal.console.height - len(terminal.console.render_lines(text)) - 2 if terminal.is_rich else 100
    small = [name for name in SMALL_CHARTS if any(len(track.curves[name]) for track in tracks)]
    small = small if room > MAIN_HEIGHTS[0] + SMALL_HEIGHT + 2 else []
    height = max(MAIN_HEIGHTS[0], min(MAIN_HEIGHTS[1], room - (SMALL_HEIGHT + 1 if small else 0)))
    row = Table.grid(padding=(0, 2))
    row.add_row(*(Text(name, "dim") for name in small))
    row.add_row(*(draw(name, (terminal.width - 2) // 2, SMALL_HEIGHT) for name in small))
    heading = Text.assemble(plain(behavior.name, "bold"), "  ", plain(caption(behavior), "dim"))
    return [heading, draw(behavior.metric, terminal.width, height), *([row] if small else []), text]


def _tables(terminal: Terminal, behavior: BehaviorComparison, keys: Sequence[Text]) -> list[RenderableType]:
    facts, settings, groups = fact_rows(behavior), setting_rows(behavior), group_rows(behavior)
    parts: list[RenderableType] = []
    if LABEL_WIDTH + RUN_WIDTH * len(keys) <= terminal.width:
        divider = [[settings[0][0], *[""] * len(keys)]] if settings else []
        table = table_of(facts + divider + settings[1:], keys)
        if settings:
            table.rows[len(facts) - 1].style = "bold"
        parts.append(table)
    else:
        # A row for each run. What does not fit beside the figures goes into tables of its own.
        for rows in _in_slices(facts[1:] + settings[1:], terminal.width - _widest(facts[0]) - 4):
            table = Table(box=None, pad_edge=False, header_style="bold")
            for heading in ["", *(row[0] for row in rows)]:
                table.add_column(plain(heading), overflow="fold")
            for key, cells in zip(keys, transposed([facts[0], *rows])[1:], strict=True):
                table.add_row(Text.assemble(key, " ", plain(cells[0])), *map(plain, cells[1:]))
            parts += [table, Text()]
    if not settings and len(keys) > 1:
        parts.append(Text("No known setting differs.", "dim"))
    for title, found in game_lists(behavior):
        parts += [plain(title, "bold"), *(Padding(plain(each), (0, 0, 0, 2), expand=False) for each in found)]
    parts += [Text.assemble(plain(f"{lead}: ", "bold"), plain(note)) for lead, note in note_lines(behavior)]
    return [*parts, table_of(groups)] if groups else parts


def _widest(cells: Sequence[str]) -> int:
    return min(30, max(map(len, cells)))


def _in_slices(columns: Rows, width: int) -> list[Rows]:
    slices: list[Rows] = [[]]
    for column in columns:
        if slices[-1] and sum(_widest(cells) + 2 for cells in [*slices[-1], column]) > width:
            slices.append([])
        slices[-1].append(column)
    return slices

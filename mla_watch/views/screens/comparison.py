"""A comparison on one screen."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from mla_watch.model.logs.metrics import Metric
from mla_watch.runs.comparison.compare import pair_up
from mla_watch.runs.comparison.result import BehaviorComparison, Comparison
from mla_watch.runs.comparison.smoothing import smooth
from mla_watch.runs.comparison.track import Track
from mla_watch.views.console.chart import chart, key_of
from mla_watch.views.console.terminal import Terminal, plain, prose
from mla_watch.views.formats.comparison_text import (
    Rows,
    caption,
    fact_rows,
    game_lists,
    group_caption,
    group_rows,
    note_lines,
    setting_rows,
)

from .game_changes import change_lines
from .ranking import best_first, height_of, ranking_parts

SMALL_CHARTS = (Metric.VALUE_LOSS.label, Metric.ENTROPY.label)
LABEL_WIDTH, RUN_WIDTH = 22, 16
MAIN_HEIGHTS, SMALL_HEIGHT = (7, 12), 7
# More runs than this are a ranking, whose chart has the best few.
MOST_COLUMNS, MOST_DRAWN = 4, 5
PIPED_HEIGHT = 45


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

    is_ranking = len(tracks) > MOST_COLUMNS or (
        len(tracks) > 2 and LABEL_WIDTH + RUN_WIDTH * len(tracks) > terminal.width
    )
    drawn = dict(enumerate(colours))
    if is_ranking and not groups:
        drawn = {at: colour for colour, at in enumerate(best_first(behavior)[:MOST_DRAWN])}
    keys = {at: key_of(terminal, colour) for at, colour in drawn.items()}

    def draw(metric: str, width: int, height: int) -> Text:
        curves = [(colour, smooth(tracks[at].curves[metric], behavior.window_steps)) for at, colour in drawn.items()]
        return chart(terminal, curves, width, height)

    heading = Text.assemble(plain(behavior.name, "bold"), "  ", plain(caption(behavior), "dim"))
    closing: list[RenderableType] = [
        *([Group(plain(group_caption(behavior), "dim"), table_of(group_rows(behavior)))] if groups else []),
        prose(behavior.conclusion, "bold"),
        *(prose(remark, "dim") for remark in behavior.remarks),
        Text(),
    ]
    if is_ranking:
        # One line is for the prompt.
        lines = (
            (terminal.console.height if terminal.is_rich else PIPED_HEIGHT) - height_of(terminal, heading, *closing) - 1
        )
        parts = ranking_parts(terminal, behavior, keys, lines)
        if (spare := lines - height_of(terminal, *parts)) < MAIN_HEIGHTS[0]:
            return [heading, *ranking_parts(terminal, behavior, {}, lines), *closing]
        return [heading, draw(behavior.metric, terminal.width, min(spare, MAIN_HEIGHTS[1])), *parts, *closing]
    text = Group(*_side_by_side(behavior, list(keys.values())), *closing)
    # The charts get what the text, the heading and the prompt leave of the window.
    room = terminal.console.height - height_of(terminal, text) - 2 if terminal.is_rich else 100
    small = [name for name in SMALL_CHARTS if any(len(track.curves[name]) for track in tracks)]
    small = small if room > MAIN_HEIGHTS[0] + SMALL_HEIGHT + 2 else []
    height = max(MAIN_HEIGHTS[0], min(MAIN_HEIGHTS[1], room - (SMALL_HEIGHT + 1 if small else 0)))
    row = Table.grid(padding=(0, 2))
    row.add_row(*(Text(name, "dim") for name in small))
    row.add_row(*(draw(name, (terminal.width - 2) // 2, SMALL_HEIGHT) for name in small))
    return [heading, draw(behavior.metric, terminal.width, height), *([row] if small else []), text]


def _side_by_side(behavior: BehaviorComparison, keys: Sequence[Text]) -> list[RenderableType]:
    facts, settings = fact_rows(behavior), setting_rows(behavior)
    divider = [[settings[0][0], *[""] * len(keys)]] if settings else []
    table = table_of(facts + divider + settings[1:], keys)
    parts: list[RenderableType] = [table]
    if settings:
        table.rows[len(facts) - 1].style = "bold"
    elif len(keys) > 1:
        parts.append(Text("No known setting differs.", "dim"))
    for title, found, source in game_lists(behavior, with_source=True):
        lines = change_lines(found, source, "Add `--markdown --with-source` to see all.")
        parts += [plain(title, "bold"), *(Padding(each, (0, 0, 0, 2), expand=False) for each in lines)]
    return parts + [Text.assemble(plain(f"{lead}: ", "bold"), plain(note)) for lead, note in note_lines(behavior)]

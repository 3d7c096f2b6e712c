"""A comparison on one screen."""

import sys
from collections.abc import Mapping, Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from mla_watch.model.logs.metrics import Metric
from mla_watch.model.wording import plural, some_of
from mla_watch.runs.comparison.compare import pair_up
from mla_watch.runs.comparison.result import BehaviorComparison, Comparison
from mla_watch.runs.comparison.smoothing import smooth
from mla_watch.runs.comparison.track import Track
from mla_watch.views.console.chart import chart, key_of
from mla_watch.views.console.terminal import Terminal, plain, prose
from mla_watch.views.fitting import height_of, screen_lines
from mla_watch.views.formats.comparison_text import (
    Grid,
    caption,
    fact_rows,
    game_lists,
    group_caption,
    group_rows,
    note_lines,
    setting_rows,
)

from .game_changes import change_lines
from .ranking import MOST_NAMED, best_first, ranking_parts

SMALL_CHARTS = (Metric.VALUE_LOSS.label, Metric.ENTROPY.label)
LABEL_WIDTH = 22
RUN_WIDTH = 16
LEAST_MAIN_HEIGHT = 7
MOST_MAIN_HEIGHT = 12
SMALL_HEIGHT = 7
# More runs than this are a ranking, whose chart has the best few.
MOST_COLUMNS = 4
MOST_DRAWN = 5
# No ranking, with its heading and conclusion, is lower than this.
LEAST_RANKING_HEIGHT = 6


def comparison_screen(
    terminal: Terminal, comparison: Comparison, tracks: Sequence[Track], shows_all: bool = False, without_log: int = 0
) -> RenderableType:
    """A whole comparison, laid out for the terminal. A few runs stand side by side, and more are a ranking.

    Rankings are cut to one screen, unless `shows_all`. `without_log` counts the runs that have no track.
    """
    pairs = pair_up(tracks)
    footer = []
    if without_log:
        footer.append(Text(f"Left out: {plural(without_log, 'empty run')}, with no log.", "dim"))
    parts: list[RenderableType] = []
    if not any(_needs_ranking(behavior, terminal.width) for behavior in comparison.behaviors):
        for behavior in comparison.behaviors:
            parts += [_heading(behavior), *_side_by_side(terminal, behavior, pairs[behavior.name])]
    elif shows_all:
        for behavior in comparison.behaviors:
            parts += _as_ranking(terminal, behavior, pairs[behavior.name], lines=sys.maxsize)
    else:
        parts = _rankings_that_fit(terminal, comparison, pairs, screen_lines() - len(footer))
    return Group(*parts, *footer)


def _needs_ranking(behavior: BehaviorComparison, width: int) -> bool:
    """Whether there are too many runs to stand side by side."""
    count = len(behavior.runs)
    return count > MOST_COLUMNS or (count > 2 and LABEL_WIDTH + RUN_WIDTH * count > width)


def _rankings_that_fit(
    terminal: Terminal, comparison: Comparison, pairs: Mapping[str, Sequence[Track]], lines: int
) -> list[RenderableType]:
    """The rankings of as many behaviors as fit in so many lines, those with most runs first. It names the rest."""
    behaviors = sorted(comparison.behaviors, key=lambda behavior: -len(behavior.runs))
    count = min(len(behaviors), max(1, lines // LEAST_RANKING_HEIGHT))
    while True:
        footer = []
        if count < len(behaviors):
            names = some_of([behavior.name for behavior in behaviors[count:]], MOST_NAMED)
            footer.append(prose(f"Other behaviors: {names}. Add `--all` to see them.", "dim"))
        share = (lines - height_of(terminal, *footer)) // count
        parts: list[RenderableType] = []
        for behavior in behaviors[:count]:
            parts += _as_ranking(terminal, behavior, pairs[behavior.name], share)
        if count == 1 or height_of(terminal, *parts, *footer) <= lines:
            return [*parts, *footer]
        count -= 1


def table_of(rows: Grid, keys: Sequence[Text] = ()) -> Table:
    """The rows as a table with no lines. `keys` go before the headings of all but the first column."""
    table = Table(box=None, pad_edge=False, header_style="bold")
    for index, heading in enumerate(rows[0]):
        key = Text.assemble(keys[index - 1], " ") if keys and index else Text()
        table.add_column(key + plain(heading), overflow="fold")
    for row in rows[1:]:
        table.add_row(*map(plain, row))
    return table


class _Charts:
    """Draws the curves of some of a behavior's runs. `colours` has a colour for each, by the run's index."""

    def __init__(self, terminal: Terminal, tracks: Sequence[Track], colours: dict[int, int], window: int) -> None:
        self._terminal = terminal
        self._drawn = [(colour, tracks[index]) for index, colour in colours.items()]
        self._window = window
        self.keys = {index: key_of(terminal, colour) for index, colour in colours.items()}

    def draw(self, metric: str, width: int, height: int) -> Text:
        curves = [(colour, smooth(track.curves[metric], self._window)) for colour, track in self._drawn]
        return chart(self._terminal, curves, width, height)


def _as_ranking(
    terminal: Terminal, behavior: BehaviorComparison, tracks: Sequence[Track], lines: int
) -> list[RenderableType]:
    """Lays out many runs in so many lines, as a heading, a chart, a ranking and the conclusion.

    The chart is left out if there is no room for it.
    """
    if behavior.groups:
        colours = _colours(behavior)
    else:
        colours = {index: colour for colour, index in enumerate(best_first(behavior)[:MOST_DRAWN])}
    charts = _Charts(terminal, tracks, colours, behavior.window_steps)
    closing = _closing(behavior)
    heading = _heading(behavior)
    lines -= height_of(terminal, heading, *closing)
    parts = ranking_parts(terminal, behavior, charts.keys, lines)
    spare = lines - height_of(terminal, *parts)
    if spare < LEAST_MAIN_HEIGHT:
        return [heading, *ranking_parts(terminal, behavior, {}, lines), *closing]
    return [heading, charts.draw(behavior.metric, terminal.width, min(spare, MOST_MAIN_HEIGHT)), *parts, *closing]


def _side_by_side(terminal: Terminal, behavior: BehaviorComparison, tracks: Sequence[Track]) -> list[RenderableType]:
    """Lays out a few runs as charts above a table with a column for each run.

    The charts get what the text, the heading and the prompt leave of the window.
    """
    charts = _Charts(terminal, tracks, _colours(behavior), behavior.window_steps)
    text = Group(*_columns_of_runs(behavior, list(charts.keys.values())), *_closing(behavior))
    room = terminal.console.height - height_of(terminal, text) - 2 if terminal.is_rich else 100

    below: list[RenderableType] = []
    small = [name for name in SMALL_CHARTS if any(len(track.curves[name]) for track in tracks)]
    if small and room > LEAST_MAIN_HEIGHT + SMALL_HEIGHT + 2:
        row = Table.grid(padding=(0, 2))
        row.add_row(*(Text(name, "dim") for name in small))
        row.add_row(*(charts.draw(name, (terminal.width - 2) // 2, SMALL_HEIGHT) for name in small))
        below.append(row)
        room -= SMALL_HEIGHT + 1
    height = max(LEAST_MAIN_HEIGHT, min(MOST_MAIN_HEIGHT, room))
    return [charts.draw(behavior.metric, terminal.width, height), *below, text]


def _colours(behavior: BehaviorComparison) -> dict[int, int]:
    """The index of each run's colour, by the index of the run. The runs of a group share one."""
    groups = [group.name for group in behavior.groups]
    return {
        index: groups.index(run.group) if run.group in groups else len(groups) + index
        for index, run in enumerate(behavior.runs)
    }


def _heading(behavior: BehaviorComparison) -> Text:
    return Text.assemble(plain(behavior.name, "bold"), "  ", plain(caption(behavior), "dim"))


def _closing(behavior: BehaviorComparison) -> list[RenderableType]:
    """The groups, the conclusion and the remarks."""
    parts: list[RenderableType] = []
    if behavior.groups:
        parts.append(Group(plain(group_caption(behavior), "dim"), table_of(group_rows(behavior))))
    parts.append(prose(behavior.conclusion, "bold"))
    parts += [prose(remark, "dim") for remark in behavior.remarks]
    return [*parts, Text()]


def _columns_of_runs(behavior: BehaviorComparison, keys: Sequence[Text]) -> list[RenderableType]:
    """One table of facts and settings, so that their columns line up, and then the changes and notes."""
    facts = fact_rows(behavior)
    settings = setting_rows(behavior)
    parts: list[RenderableType] = []
    if settings:
        (heading, *_), *rows = settings
        table = table_of([*facts, [heading, *("" for _ in keys)], *rows], keys)
        table.rows[len(facts) - 1].style = "bold"
        parts.append(table)
    else:
        parts.append(table_of(facts, keys))
        if len(keys) > 1:
            parts.append(Text("No known setting differs.", "dim"))
    for changes in game_lists(behavior, with_source=True):
        lines = change_lines(changes.sentences, changes.source, "Add `--markdown --with-source` to see all.")
        parts.append(plain(changes.heading, "bold"))
        parts += [Padding(line, (0, 0, 0, 2), expand=False) for line in lines]
    parts += [Text.assemble(plain(f"{lead}: ", "bold"), plain(note)) for lead, note in note_lines(behavior)]
    return parts

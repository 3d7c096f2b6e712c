"""Many runs on one screen: a ranking, and what differs between them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from mla_watch.model.wording import some_of
from mla_watch.runs.comparison.result import BehaviorComparison, RunFigures
from mla_watch.views.console.terminal import Terminal, plain, prose
from mla_watch.views.formats.comparison_text import UNKNOWN, Rows, fact_rows, game_lists, note_lines, setting_rows

SETTINGS_HEADING = "Settings that differ (# is the place above)"
GAP, KEY_WIDTH = 2, 2
# However low the window, the differences get this many lines.
LEAST_LINES = 3
MOST_NAMED = 4
# These say how a run was logged, or how long it might have gone on, so they are the first to be left out.
BOOKKEEPING = ("summary_freq", "checkpoint_interval", "keep_checkpoints", "max_steps", "no_graphics")


def best_first(behavior: BehaviorComparison) -> list[int]:
    """Indices of `behavior.runs`."""
    return sorted(range(len(behavior.runs)), key=lambda at: behavior.runs[at].rank or len(behavior.runs) + 1)


def ranking_parts(
    terminal: Terminal, behavior: BehaviorComparison, keys: Mapping[int, Text], lines: int
) -> list[RenderableType]:
    """In about so many `lines`. `keys` has the chart's key for each run that is drawn."""
    order = best_first(behavior)
    settings = [[row[0], *(row[1 + at] for at in order)] for row in setting_rows(behavior)[1:]]
    columns, has_settings = _columns(behavior, order, settings, terminal.width)
    table = Table(box=None, pad_edge=False, header_style="bold")
    for heading, *_ in columns:
        table.add_column(plain(heading), overflow="fold", no_wrap=heading in ("#", "Final", "Success", "Steps"))
    for place, at in enumerate(order, 1):
        cells = [plain(column[place]) for column in columns]
        cells[1] = Text.assemble(keys.get(at, " "), " ", cells[1]) if keys else cells[1]
        table.add_row(*cells, style="dim" if behavior.runs[at].too_short else "")
    details = [*(() if has_settings else _setting_lines(settings)), *_game_lines(behavior), *note_lines(behavior)]
    heading = "No known setting differs." if not settings else "" if has_settings else SETTINGS_HEADING
    parts: list[RenderableType] = [table, *([Text(heading, "bold" if settings else "dim")] if heading else [])]
    return [*parts, *_fitted(terminal, details, max(LEAST_LINES, lines - height_of(terminal, *parts)))]


def height_of(terminal: Terminal, *parts: RenderableType) -> int:
    return len(terminal.console.render_lines(Group(*parts)))


def _columns(behavior: BehaviorComparison, order: Sequence[int], settings: Rows, width: int) -> tuple[Rows, bool]:
    """Each with its heading first, and whether the settings are among them."""
    runs = [behavior.runs[at] for at in order]
    facts = {row[0]: [row[0], *(row[1 + at] for at in order)] for row in fact_rows(behavior)[1:]}
    steps = [cell + _why_last(run) for cell, run in zip(facts["Steps"][1:], runs, strict=True)]
    columns = [
        ["#", *(UNKNOWN if run.other_game else str(place) for place, run in enumerate(runs, 1))],
        ["Run", *(run.run_id for run in runs)],
        *([facts["Group"]] if "Group" in facts else []),
        facts["Final"],
        *([["Success", *facts["Success rate"][1:]]] if "Success rate" in facts else []),
        ["Steps", *steps],
        *([["Lesson", *(_lesson(run.lessons) for run in runs)]] if any(run.lessons for run in runs) else []),
    ]
    warnings = ["Warnings", *(str(len(run.open_warnings) or "") for run in runs)]

    def fits(*more: list[str]) -> bool:
        return KEY_WIDTH + sum(max(map(cell_len, column)) + GAP for column in (*columns, *more)) - GAP <= width

    beside = settings if fits(warnings, *settings) else []
    for start in ("Steps to", "At step"):
        column = next(column for name, column in facts.items() if name.startswith(start))
        columns += [column] if fits(column, warnings, *beside) else []
    named = ["Warnings", *(", ".join(run.open_warnings) for run in runs)]
    warnings = named if fits(named, *beside) else warnings
    for name in ("Final reward", "Final group reward", "Best", "Time"):
        columns += [facts[name]] if name in facts and fits(facts[name], warnings, *beside) else []
    return [*columns, warnings, *beside], bool(beside)


def _why_last(run: RunFigures) -> str:
    if run.other_game:
        return ", other game"
    return ", too short" if run.too_short else ""


def _lesson(lessons: Mapping[str, int]) -> str:
    return "/".join(map(str, dict.fromkeys(lessons.values()))) or UNKNOWN


def _setting_lines(settings: Rows) -> Iterator[tuple[str, str]]:
    """First come those in which the leading run is most unlike the rest."""

    def likeness(row: list[str]) -> tuple[bool, int]:
        return row[0] in BOOKKEEPING, row[1:].count(row[1])

    for name, *cells in sorted(settings, key=likeness):
        places: dict[str, list[int]] = {}
        for place, cell in enumerate(cells, 1):
            places.setdefault("not set" if cell == UNKNOWN else cell, []).append(place)
        usual = max(places, key=lambda value: len(places[value]))
        has_usual = len(places[usual]) > 1
        said = [f"{value} in {_spans(own)}" for value, own in places.items() if not (has_usual and value == usual)]
        yield name, "; ".join([*said, *([f"else {usual}"] if has_usual else [])])


def _spans(places: Sequence[int]) -> str:
    spans = [[place for _, place in span] for _, span in groupby(enumerate(places), lambda each: each[1] - each[0])]
    return "#" + ",".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans)


def _game_lines(behavior: BehaviorComparison) -> list[tuple[str, str]]:
    return [(title, " ".join(found)) for title, found, _ in game_lists(behavior)]


def _fitted(terminal: Terminal, details: Sequence[tuple[str, str]], lines: int) -> list[Text]:
    texts = [Text.assemble(plain(f"{lead}: ", "cyan"), plain(text)) for lead, text in details]
    if height_of(terminal, *texts) <= lines:
        return texts
    while True:
        texts.pop()
        left = [lead for lead, _ in details[len(texts) :]]
        last = prose(f"Not shown: {some_of(left, MOST_NAMED)}. Add `--markdown` to see all.", "dim")
        if not texts or height_of(terminal, *texts, last) <= lines:
            return [*texts, last]

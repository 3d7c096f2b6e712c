"""The live panel."""

from collections.abc import Sequence
from dataclasses import replace

from rich.console import Group, RenderableType
from rich.constrain import Constrain
from rich.panel import Panel
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from mla_watch.model.wording import plural, short_count
from mla_watch.verdict.snapshot import BehaviorSnapshot, Gauge, RunSnapshot
from mla_watch.views.console.alerts import STYLES
from mla_watch.views.console.sparkline import sparkline
from mla_watch.views.console.status import status_text
from mla_watch.views.console.terminal import plain

from .status import early_text, lesson_text, pace_text

TREND_STYLES = {
    "rising": "green",
    "level": "green",
    "slipping": "yellow",
    "flat": "yellow",
    "fallen": "red",
    "declining": "red",
}
TWO_COLUMNS_FROM = 120
# The borders, their padding, and the room left beside the panel.
MARGINS = 6


def live_panel(snapshots: Sequence[RunSnapshot], width: int, height: int) -> RenderableType:
    """The panel of these runs, as detailed as still leaves over half of the window to the warnings.

    It has every gauge, or the headlines, or a line for each behavior.
    """
    # A terminal echoes Ctrl+C after the last line. If that wrapped, the top of the panel would stay behind.
    return Constrain(_fitting(snapshots, width, height * 5 // 12), width - len("^C"))


def _fitting(snapshots: Sequence[RunSnapshot], width: int, room: int) -> RenderableType:
    """The most detailed form of the panel that fits in `room` rows, or else the compact one."""
    behaviors = [behavior for snapshot in snapshots for behavior in snapshot.behaviors]
    borders = 2 * len(snapshots)
    for is_brief in (False, True):
        if borders + sum(_rows_of(behavior, width, is_brief) for behavior in behaviors) <= room:
            return Group(*(_run(snapshot, width, is_brief) for snapshot in snapshots))
    return _compact(snapshots, max(3, room - 2), width)


def _rows_of(behavior: BehaviorSnapshot, width: int, is_brief: bool) -> int:
    """How many rows a behavior takes in the panel."""
    # Beside the heading, one row for open alerts is always counted, so that the layout holds when the first fires.
    rows = 2 + len(behavior.lessons)
    if is_brief:
        rows += 1
    else:
        rows += 4 // _columns(width)
    if behavior.game and not is_brief:
        rows += 1
    if behavior.success:
        rows += 1
    # With no gauges yet, the early counts take their place.
    if behavior.early and behavior.gauges:
        rows += 1
    return rows


def _columns(width: int) -> int:
    """How many gauges stand side by side at this width."""
    return 2 if width >= TWO_COLUMNS_FROM else 1


def _run(snapshot: RunSnapshot, width: int, is_brief: bool) -> Panel:
    """The box of one run, with a heading and lines for each behavior."""
    parts: list[RenderableType] = []
    for behavior in snapshot.behaviors:
        if is_brief:
            behavior = replace(behavior, gauges=behavior.headlines, game="")
        parts.append(_heading(behavior, snapshot.state == "training", width - MARGINS))
        parts += _lines(behavior, width)
    title = Text.assemble(plain(snapshot.run_id, "bold"), f" · {snapshot.state}")
    return Panel(Group(*parts or [Text("No summary yet.", "dim")]), title=title, title_align="left", border_style="dim")


def _heading(behavior: BehaviorSnapshot, is_live: bool, width: int) -> Table:
    """A behavior's heading: its name and status, a bar of its steps, and its pace."""
    heading = Table.grid(padding=(0, 2), expand=True)
    heading.add_column(no_wrap=True, max_width=width // 4)
    heading.add_column(no_wrap=True)
    heading.add_column(ratio=1)
    heading.add_column(no_wrap=True, justify="right")
    bar: RenderableType = ""
    if behavior.budget:
        bar = ProgressBar(behavior.budget, min(behavior.step, behavior.budget), complete_style="cyan")
    status = status_text(behavior.standing.status)
    heading.add_row(plain(behavior.behavior, "bold"), status, bar, pace_text(behavior, is_live))
    return heading


def _lines(behavior: BehaviorSnapshot, width: int) -> list[Text]:
    """The lines under a behavior's heading: its gauges, early counts, lessons, game and open alerts."""
    columns = _columns(width)
    gauges = [_gauge(gauge, (width - MARGINS) // columns - 2) for gauge in behavior.gauges]
    lines = [Text("  ").join(gauges[start : start + columns]) for start in range(0, len(gauges), columns)]
    if behavior.early:
        lines.append(plain(f"  {early_text(behavior.early)}"))
    lines += [plain(f"  {lesson_text(lesson)}") for lesson in behavior.lessons]
    if behavior.game:
        lines.append(plain(f"  {behavior.game}", "dim"))
    if behavior.open_alerts:
        lines.append(Text("  ") + _open_rules(behavior))
    for line in lines:
        line.no_wrap = True
        line.overflow = "ellipsis"
    return lines


def _gauge(gauge: Gauge, width: int) -> Text:
    """One gauge as text: its name, sparkline, figure and remark."""
    room = max(6, width - 40)
    is_progress = gauge.name not in ("value loss", "entropy")
    return Text.assemble(
        f"  {gauge.name:<15}",
        (sparkline(gauge.sketch, room).ljust(room), "cyan"),
        (f" {gauge.figure:>9} ", "bold"),
        (f"{gauge.remark:<12}", TREND_STYLES.get(gauge.remark, "dim") if is_progress else "dim"),
    )


def _open_rules(behavior: BehaviorSnapshot) -> Text:
    """The rules of its open alerts, and a count of notes. Each kind is named, so that colour is not needed."""
    pressing = [alert for alert in behavior.open_alerts if alert.is_pressing]
    parts = []
    for label, style in STYLES.items():
        rules = list(dict.fromkeys(alert.rule for alert in pressing if alert.label == label))
        if len(rules) > 1 and label != "critical":
            label += "s"
        if rules:
            parts.append(plain(f"{label}: {', '.join(rules)}", style))
    notes = len(behavior.open_alerts) - len(pressing)
    if notes:
        parts.append(Text(plural(notes, "note"), "dim"))
    return Text("; ").join(parts)


def _compact(snapshots: Sequence[RunSnapshot], most_rows: int, width: int) -> Panel:
    """The smallest form of the panel, with one line for each behavior."""
    table = Table.grid(padding=(0, 1), expand=True)
    table.add_column(no_wrap=True, max_width=width // 5)
    for _ in range(4):
        table.add_column(no_wrap=True)
    # The alerts get what room is left, or a long list of them would push out the status.
    table.add_column(no_wrap=True, ratio=1)
    is_wide = width >= TWO_COLUMNS_FROM
    rows = [(snapshot, behavior) for snapshot in snapshots for behavior in snapshot.behaviors]
    for snapshot, behavior in rows[:most_rows]:
        steps = short_count(behavior.step)
        if behavior.budget:
            steps += f" ({behavior.step / behavior.budget:.0%})"
        table.add_row(
            plain(f"{snapshot.run_id} / {behavior.behavior}", "bold"),
            status_text(behavior.standing.status),
            steps,
            Text(sparkline(behavior.progress.sketch, 10), "cyan") if behavior.progress and is_wide else "",
            _compact_figures(behavior),
            _open_rules(behavior) or Text(snapshot.state, "dim"),
        )
    hidden = len(rows) - most_rows
    return Panel(table, border_style="dim", subtitle=f"and {plural(hidden, 'more behavior')}" if hidden > 0 else None)


def _compact_figures(behavior: BehaviorSnapshot) -> str:
    if not behavior.progress:
        return plural(behavior.early.episodes, "episode") if behavior.early else ""
    if behavior.success:
        return f"{behavior.progress.figure}, {behavior.success.figure} success"
    return behavior.progress.figure

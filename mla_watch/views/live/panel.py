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
    """As full as leaves over half of the window to the warnings: every gauge, or the headlines, or a line each."""
    # A terminal echoes Ctrl+C after the last line. If that wrapped, the top of the panel would stay behind.
    return Constrain(_fitting(snapshots, width, height * 5 // 12), width - len("^C"))


def _fitting(snapshots: Sequence[RunSnapshot], width: int, room: int) -> RenderableType:
    for is_brief in (False, True):
        gauge_rows = 1 if is_brief else 2 if width >= TWO_COLUMNS_FROM else 4
        statuses = [status for snapshot in snapshots for status in snapshot.behaviors]
        # One row for open alerts is always counted, so that the layout holds when the first fires.
        rows = sum(2 + gauge_rows + len(each.lessons) + bool(each.game and not is_brief) for each in statuses)
        rows += sum(bool(each.success) for each in statuses)
        # With no gauges yet, the early counts take their place.
        rows += sum(bool(each.early and each.gauges) for each in statuses)
        if 2 * len(snapshots) + rows <= room:
            return Group(*(_run(snapshot, width, is_brief) for snapshot in snapshots))
    return _compact(snapshots, max(3, room - 2))


def _run(snapshot: RunSnapshot, width: int, is_brief: bool) -> Panel:
    statuses = [replace(each, gauges=each.headlines, game="") if is_brief else each for each in snapshot.behaviors]
    parts = [part for status in statuses for part in _behavior(status, snapshot.state == "training", width - MARGINS)]
    title = Text.assemble(plain(snapshot.run_id, "bold"), f" · {snapshot.state}")
    return Panel(Group(*parts or [Text("No summary yet.", "dim")]), title=title, title_align="left", border_style="dim")


def _behavior(status: BehaviorSnapshot, is_live: bool, width: int) -> list[RenderableType]:
    heading = Table.grid(padding=(0, 2), expand=True)
    heading.add_column(no_wrap=True, max_width=width // 4)
    heading.add_column(ratio=1)
    heading.add_column(no_wrap=True, justify="right")
    bar = ProgressBar(status.budget, min(status.step, status.budget), complete_style="cyan") if status.budget else ""
    heading.add_row(plain(status.behavior, "bold"), bar, pace_text(status, is_live))
    columns = 2 if width + MARGINS >= TWO_COLUMNS_FROM else 1
    gauges = [_gauge(gauge, width // columns - 2) for gauge in status.gauges]
    lines = [Text("  ").join(gauges[start : start + columns]) for start in range(0, len(gauges), columns)]
    lines += [plain(f"  {early_text(status.early)}")] if status.early else []
    lines += [plain(f"  {lesson_text(lesson)}") for lesson in status.lessons]
    lines += [plain(f"  {status.game}", "dim")] if status.game else []
    lines += [Text("  ") + _open_rules(status)] if status.open_alerts else []
    for line in lines:
        line.no_wrap, line.overflow = True, "ellipsis"
    return [heading, *lines]


def _gauge(gauge: Gauge, width: int) -> Text:
    room = max(6, width - 40)
    is_progress = gauge.name not in ("value loss", "entropy")
    return Text.assemble(
        f"  {gauge.name:<15}",
        (sparkline(gauge.sketch, room).ljust(room), "cyan"),
        (f" {gauge.figure:>9} ", "bold"),
        (f"{gauge.remark:<12}", TREND_STYLES.get(gauge.remark, "dim") if is_progress else "dim"),
    )


def _open_rules(status: BehaviorSnapshot) -> Text:
    """Each kind is named, as not everyone can tell the colours apart."""
    parts = []
    for kind, style in STYLES.items():
        if rules := list(dict.fromkeys(alert.rule for alert in status.open_alerts if alert.label == kind)):
            label = kind + "s" * (len(rules) > 1 and kind != "critical")
            parts.append(plain(f"{label}: {', '.join(rules)}", style))
    return Text("; ").join(parts)


def _compact(snapshots: Sequence[RunSnapshot], most_rows: int) -> Panel:
    table = Table.grid(padding=(0, 2))
    for _ in range(5):
        table.add_column(no_wrap=True)
    rows = [(snapshot, status) for snapshot in snapshots for status in snapshot.behaviors]
    for snapshot, status in rows[:most_rows]:
        gauge = status.progress
        figures = ", ".join(each.figure + " success" * (each is status.success) for each in status.headlines)
        table.add_row(
            plain(f"{snapshot.run_id} / {status.behavior}", "bold"),
            short_count(status.step) + (f" ({status.step / status.budget:.0%})" if status.budget else ""),
            Text(sparkline(gauge.sketch, 10), "cyan") if gauge else "",
            figures if gauge else plural(status.early.episodes, "episode") if status.early else "",
            _open_rules(status) or Text(snapshot.state, "dim"),
        )
    hidden = len(rows) - most_rows
    return Panel(table, border_style="dim", subtitle=f"and {plural(hidden, 'more behavior')}" if hidden > 0 else None)

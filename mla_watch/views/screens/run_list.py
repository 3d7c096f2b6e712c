"""The list of runs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

from mla_watch.model.wording import duration, number, percent, plural, short_count, some_of
from mla_watch.runs.differences.lineage import Lineage
from mla_watch.runs.overview import BehaviorOverview, Overview
from mla_watch.views.console.sparkline import sparkline
from mla_watch.views.console.terminal import Terminal, plain

from .game_changes import game_briefs
from .retry import brief

STATE_STYLES = {"training": "green", "failed": "red"}
NAMES_FROM_WIDTH = 110


def show_runs(terminal: Terminal, overviews: Sequence[Overview], lineages: Mapping[Path, Lineage], now: float) -> None:
    is_wide = terminal.width >= NAMES_FROM_WIDTH
    table = Table(box=None, pad_edge=False, header_style="bold", padding=(0, 1) if is_wide else (0, 1, 0, 0))
    for heading in ("Run", "Behavior"):
        table.add_column(heading, overflow="fold")
    has_rate = any(status.success_rate is not None for overview in overviews for status in overview.behaviors)
    for heading in ("State", "Steps", "Reward", *["Success"] * has_rate, "Trend", "Warnings", "Age"):
        is_figure = heading in ("Steps", "Reward", "Success", "Age")
        table.add_column(heading, no_wrap=heading != "Warnings", justify="right" if is_figure else "left")
    for overview in overviews:
        run = [plain(overview.run_id, "bold"), Text(overview.state, STATE_STYLES.get(overview.state, ""))]
        age = duration(now - overview.last_written).split()[0]
        for status in overview.behaviors or [None]:
            name, figures = _cells(terminal, status, is_wide) if status else (Text("-"), [Text()] * 4)
            if has_rate:
                figures.insert(
                    2, Text(percent(status.success_rate) if status and status.success_rate is not None else "")
                )
            name = Text() if overview.run_id.endswith(name.plain) and overview.framework != "ml-agents" else name
            table.add_row(run[0], name, run[1], *figures, age)
            run, age = [Text(), Text()], ""
    terminal.show(table)
    for overview in overviews:
        if lineage := lineages.get(overview.path):
            lead = Text.assemble(plain(overview.run_id, "bold"), plain(f" is from {lineage.parent}"))
            change = _fitted(_changes(lineage), terminal.width - lead.cell_len - len(": "))
            terminal.say(lead + plain(change and f": {change}"))
        if overview.note:
            terminal.say(Text.assemble(plain(f"Note on {overview.run_id}: ", "bold"), plain(overview.note)))
        if overview.game_restarts:
            times = plural(overview.game_restarts, "time")
            terminal.say(plain(f"In {overview.run_id}, the trainer restarted the game {times}.", "dim"))
    for ending in filter(None, (overview.ending for overview in overviews)):
        terminal.say(plain(ending, "dim"))


def overviews_as_data(overviews: Sequence[Overview], lineages: Mapping[Path, Lineage]) -> list[dict[str, Any]]:
    return [
        {
            "run_id": overview.run_id,
            "path": overview.path,
            "framework": overview.framework,
            "state": overview.state,
            "restarts": overview.restarts,
            "ending": overview.ending,
            "note": overview.note,
            "parent": lineage.parent if (lineage := lineages.get(overview.path)) else None,
            "changes": _changes(lineage) if lineage else [],
            "last_written": overview.last_written,
            "behaviors": [
                {
                    "name": status.name,
                    "last_step": status.step,
                    "steps_trained": status.steps_trained,
                    "metric": status.progress.name if status.progress else None,
                    "value": status.progress.now if status.progress else None,
                    "success_rate": status.success_rate,
                    "open_warnings": status.warnings,
                }
                for status in overview.behaviors
            ],
        }
        for overview in overviews
    ]


def _changes(lineage: Lineage) -> list[str]:
    """Behaviors that share a change say it once."""
    if not lineage.differences:
        return []
    return list(dict.fromkeys([*game_briefs(lineage.differences), *map(brief, lineage.differences.training_settings)]))


def _fitted(changes: Sequence[str], width: int) -> str:
    """As many as fit, and at least one."""
    text = ""
    for count in range(len(changes), 0, -1):
        text = some_of(changes, count)
        if cell_len(text) <= width:
            break
    return text


def _cells(terminal: Terminal, status: BehaviorOverview, is_wide: bool) -> tuple[Text, list[Text]]:
    gauge, warnings = status.progress, status.warnings
    return plain(status.name), [
        Text(short_count(status.steps_trained) if status.steps_trained or gauge else "-"),
        Text((f"ELO {gauge.now:.0f}" if gauge.name == "ELO" else number(gauge.now)) if gauge else "-"),
        Text(sparkline(gauge.sketch, 16 if is_wide else 8, terminal.has_unicode) if gauge else "", "cyan"),
        plain((", ".join(warnings) if is_wide else str(len(warnings))) if warnings else "", "yellow"),
    ]

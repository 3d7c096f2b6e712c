"""A sweep's live table, and its ranking."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.console import RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from mla_watch.launch.sweep.ranking import Rank
from mla_watch.launch.sweep.space import describe
from mla_watch.model.logs.metrics import Metric, figure_text
from mla_watch.model.wording import number, percent, short_count
from mla_watch.views.console.sparkline import sparkline
from mla_watch.views.console.terminal import Terminal, plain, prose
from mla_watch.views.screens.comparison import table_of

from .screen import Screen

if TYPE_CHECKING:
    from mla_watch.launch.sweep.study import Trial

STYLES = {"running": "green", "failed": "red", "pruned": "yellow", "waiting": "dim"}


class SweepView:
    """A table that is redrawn, and above it a line for each run that fails. In a pipe, a line for each change."""

    def __init__(self, screen: Screen, terminal: Terminal, total: int) -> None:
        self._screen, self._is_rich, self._total = screen, terminal.is_rich, total
        self._states: dict[str, str] = {}

    def __call__(self, trials: Sequence["Trial"]) -> None:
        for trial in trials:
            is_news = self._states.get(trial.run_id) != trial.state and trial.state not in ("waiting", "unfinished")
            self._states[trial.run_id] = trial.state
            if is_news and (trial.state == "failed" or not self._is_rich):
                self._screen.say(_line(trial))
        self._screen.set_panel(lambda terminal: _table(terminal, trials, self._total))


def show_ranking(terminal: Terminal, ranks: Sequence[Rank], conclusion: str, metric: str) -> None:
    has_lessons = any(rank.lesson is not None for rank in ranks)
    has_rate = metric != Metric.SUCCESS.label and any(rank.success_rate is not None for rank in ranks)
    rows = [
        ["", "Setting", "Score", "95% interval", *["Success"] * has_rate, *(["Lesson"] if has_lessons else []), "Runs"]
    ]
    for place, rank in enumerate(ranks, 1):
        rows.append(
            [
                str(place),
                describe(rank.settings),
                "-" if rank.score is None else figure_text(metric, rank.score),
                " to ".join(figure_text(metric, end) for end in rank.interval or ()) or "-",
                *["-" if rank.success_rate is None else percent(rank.success_rate)] * has_rate,
                *([number(rank.lesson or 0)] if has_lessons else []),
                ", ".join(f"{count} {state}" for state, count in Counter(rank.states).items()),
            ]
        )
    terminal.say()
    terminal.say(Text(f"Ranking, by the interquartile mean of each run's final smoothed {metric}", "bold"))
    terminal.show(table_of(rows))
    if conclusion:
        terminal.say(prose(conclusion, "bold"))


def _line(trial: "Trial") -> str:
    report = trial.report
    figures = (
        f" at step {short_count(report.step)}, reward {number(report.reward)}" if report.reward is not None else ""
    )
    figures += "" if report.success_rate is None else f", success rate {percent(report.success_rate)}"
    why = ". " + trial.why if trial.why else ""
    return f"{trial.run_id} ({describe(trial.setting)}): {trial.state}{figures}" + why


def _table(terminal: Terminal, trials: Sequence["Trial"], total: int) -> RenderableType:
    table = Table(box=None, pad_edge=False, header_style="bold", padding=(0, 1, 0, 0), expand=True)
    has_rate = any(trial.report.success_rate is not None for trial in trials)
    for heading in ("Run", "Setting", "State", "Done", "Reward", *["Success"] * has_rate, "Trend"):
        table.add_column(heading, no_wrap=True, justify="right" if heading in ("Done", "Reward", "Success") else "left")
    table.add_column("Warnings", no_wrap=True, ratio=1)
    room = max(3, terminal.console.height - 6)
    shown = {
        trial.run_id for trial in sorted(trials, key=lambda e: (e.state != "running", e.state == "waiting"))[:room]
    }
    for trial in (trial for trial in trials if trial.run_id in shown):
        report = trial.report
        table.add_row(
            plain(trial.run_id),
            plain(describe(trial.setting)),
            Text(trial.state, STYLES.get(trial.state, "")),
            f"{report.share:.0%}" if report.step else "",
            "" if report.reward is None else number(report.reward),
            *["" if report.success_rate is None else percent(report.success_rate)] * has_rate,
            Text(sparkline(report.sketch, 8 if terminal.width < 110 else 24), "cyan"),
            plain(", ".join(report.warnings), "yellow"),
        )
    done = sum(trial.is_done or trial.state == "failed" for trial in trials)
    return Panel(table, title=f"{done} of {total} runs done", title_align="left", border_style="dim")

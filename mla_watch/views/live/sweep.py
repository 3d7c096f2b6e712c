"""A sweep's live table, and its ranking."""

from collections import Counter
from collections.abc import Sequence

from rich.console import RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from mla_watch.launch.sweep.ranking import Rank
from mla_watch.launch.sweep.space import describe
from mla_watch.launch.sweep.trial import Trial
from mla_watch.model.logs.metrics import Metric, figure_text
from mla_watch.model.wording import number, percent, short_count
from mla_watch.views.console.sparkline import sparkline
from mla_watch.views.console.terminal import Terminal, plain, prose
from mla_watch.views.screens.comparison import table_of

from .screen import Screen

STYLES = {"running": "green", "failed": "red", "pruned": "yellow", "waiting": "dim"}


class SweepView:
    """A table that is redrawn, and above it a line for each run that fails. In a pipe, a line for each change."""

    def __init__(self, screen: Screen, terminal: Terminal, total: int) -> None:
        self._screen = screen
        self._is_rich = terminal.is_rich
        self._total = total
        self._states: dict[str, str] = {}

    def __call__(self, trials: Sequence[Trial]) -> None:
        for trial in trials:
            is_news = self._states.get(trial.run_id) != trial.state and trial.state not in ("waiting", "unfinished")
            self._states[trial.run_id] = trial.state
            if is_news and (trial.state == "failed" or not self._is_rich):
                self._screen.say(_line(trial))
        self._screen.set_panel(lambda terminal: _table(terminal, trials, self._total))

    def say_stopping(self) -> None:
        self._screen.say("Stopping. Every running trial is saving its model.")


def show_ranking(terminal: Terminal, ranks: Sequence[Rank], conclusion: str, metric: str) -> None:
    """Prints a sweep's settings best first, and its conclusion. `metric` is the label of what they are ranked by."""
    headings = ["", "Setting", "Status", "Score", "95% interval"]
    if metric != Metric.SUCCESS.label and any(rank.success_rate is not None for rank in ranks):
        headings.append("Success")
    if any(rank.lesson is not None for rank in ranks):
        headings.append("Lesson")
    headings.append("Runs")
    rows = [headings]
    for place, rank in enumerate(ranks, 1):
        cells = _rank_cells(place, rank, metric)
        rows.append([cells[heading] for heading in headings])
    terminal.say()
    terminal.say(Text(f"Ranking, by the interquartile mean of each run's final smoothed {metric}", "bold"))
    terminal.show(table_of(rows))
    if conclusion:
        terminal.say(prose(conclusion, "bold"))


def _rank_cells(place: int, rank: Rank, metric: str) -> dict[str, str]:
    """The cells of one setting's row in the ranking, by heading."""
    return {
        "": str(place),
        "Setting": describe(rank.settings),
        "Status": ", ".join(f"{count} {status}" for status, count in Counter(rank.statuses).items()) or "-",
        "Score": "-" if rank.score is None else figure_text(metric, rank.score),
        "95% interval": " to ".join(figure_text(metric, end) for end in rank.interval or ()) or "-",
        "Success": "-" if rank.success_rate is None else percent(rank.success_rate),
        "Lesson": number(rank.lesson or 0),
        "Runs": ", ".join(f"{count} {state}" for state, count in Counter(rank.states).items()),
    }


def _line(trial: Trial) -> str:
    """One line on a trial: its setting, its state, its figures and any reason for that state."""
    report = trial.report
    line = f"{trial.run_id} ({describe(trial.setting)}): {trial.state}"
    if report.reward is not None:
        line += f" at step {short_count(report.step)}, reward {number(report.reward)}"
    if report.success_rate is not None:
        line += f", success rate {percent(report.success_rate)}"
    # The reason may quote source, which an f-string would drop.
    return line + ". " + trial.why if trial.why else line


def _table(terminal: Terminal, trials: Sequence[Trial], total: int) -> RenderableType:
    """The live table, with as many trials as fit. Running ones get room first, and waiting ones last."""
    headings = ["Run", "Setting", "State", "Done", "Reward", "Success", "Trend", "Warnings"]
    if all(trial.report.success_rate is None for trial in trials):
        headings.remove("Success")
    table = Table(box=None, pad_edge=False, header_style="bold", padding=(0, 1, 0, 0), expand=True)
    for heading in headings[:-1]:
        table.add_column(heading, no_wrap=True, justify="right" if heading in ("Done", "Reward", "Success") else "left")
    table.add_column(headings[-1], no_wrap=True, ratio=1)
    room = max(3, terminal.console.height - 6)
    by_interest = sorted(trials, key=lambda trial: (trial.state != "running", trial.state == "waiting"))
    shown = {trial.run_id for trial in by_interest[:room]}
    for trial in trials:
        if trial.run_id in shown:
            cells = _trial_cells(trial, trend_width=8 if terminal.width < 110 else 24)
            table.add_row(*(cells[heading] for heading in headings))
    done = sum(trial.is_done or trial.state == "failed" for trial in trials)
    return Panel(table, title=f"{done} of {total} runs done", title_align="left", border_style="dim")


def _trial_cells(trial: Trial, trend_width: int) -> dict[str, RenderableType]:
    """The cells of one trial's row in the live table, by heading."""
    report = trial.report
    return {
        "Run": plain(trial.run_id),
        "Setting": plain(describe(trial.setting)),
        "State": Text(trial.state, STYLES.get(trial.state, "")),
        "Done": f"{report.share:.0%}" if report.step else "",
        "Reward": "" if report.reward is None else number(report.reward),
        "Success": "" if report.success_rate is None else percent(report.success_rate),
        "Trend": Text(sparkline(report.sketch, trend_width), "cyan"),
        "Warnings": plain(", ".join(report.warnings), "yellow"),
    }

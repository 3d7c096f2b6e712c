"""The verdict on a run: its questions, what is still open, and what to try next."""

import time

from rich.table import Table
from rich.text import Text

from mla_watch.measures.breakdown import Breakdown
from mla_watch.model.wording import plural
from mla_watch.runs.diagnose import BehaviorDiagnosis, Diagnosis
from mla_watch.runs.records.journal import JournalEntry
from mla_watch.views.console.alerts import show_alert
from mla_watch.views.console.terminal import Terminal, plain, prose
from mla_watch.views.formats.breakdown_text import caveats, ending_rows, parts_text, success_text

from .answers import answer_rows, is_next_step, shown_alerts, taken_back
from .commands import playtest_command, retry_command
from .models import model_paths

ANSWER_STYLES = {"yes": "green", "no": "bold yellow", "suspect": "yellow"}
QUESTION_WIDTH = 37
ANSWER_WIDTH = 12
MOST_PAST_RULES = 6
MOST_EVENTS = 10


def show_diagnosis(terminal: Terminal, diagnosis: Diagnosis, with_models: bool = False) -> None:
    if not diagnosis.behaviors:
        terminal.say(Text.assemble(plain(diagnosis.run_id, "bold"), " has no log yet, so there is nothing to judge."))
    for behavior in diagnosis.behaviors:
        terminal.say()
        terminal.say(_heading(diagnosis.run_id, behavior))
        _show_behavior(terminal, behavior)
        if with_models:
            for label, path in model_paths(behavior):
                terminal.verbatim(f"{label}: {path}", indent=2)
    playtest = playtest_command(diagnosis)
    if playtest:
        terminal.verbatim(f"To find out: {playtest}", indent=2, style="cyan")
    retry = retry_command(diagnosis)
    if retry:
        lead = "To try that" if any(behavior.verdict.changes for behavior in diagnosis.behaviors) else "After the edit"
        terminal.verbatim(f"{lead}: {retry}", indent=2, style="cyan")
    if diagnosis.time:
        terminal.hanging(Text("Time: ", "bold"), prose(diagnosis.time.sentence), indent=2)


def show_journal(terminal: Terminal, diagnosis: Diagnosis) -> None:
    """Prints the run's latest stops, restarts and other events from its journal, each with its time."""
    for entry in diagnosis.events[-MOST_EVENTS:]:
        terminal.hanging(Text(f"{when(entry)}  ", "dim"), plain(event_text(entry)), indent=2)


def when(entry: JournalEntry) -> str:
    """The local date and time of a journal entry, to the minute."""
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.time))


def event_text(entry: JournalEntry) -> str:
    return f"{entry.rule}: " + entry.text if entry.rule else entry.text


def _show_breakdown(terminal: Terminal, breakdown: Breakdown) -> None:
    rate = success_text(breakdown)
    if rate:
        terminal.hanging(Text("Success rate: ", "bold"), Text(rate), indent=2)
    (title, *head), *rows = ending_rows(breakdown)
    table = Table(box=None, pad_edge=False, header_style="bold")
    table.add_column(title, overflow="fold")
    # Only the column of lines has no heading. It and the names wrap, so that the figures stay whole.
    for heading in head:
        table.add_column(heading, overflow="fold", no_wrap=bool(heading), justify="right" if heading else "left")
    for name, *cells in rows:
        table.add_row(plain(f"  {name}"), *map(plain, cells))
    terminal.show(table, indent=2)
    terminal.hanging(Text("Reward per episode: ", "bold"), plain(parts_text(breakdown)), indent=2)
    for caveat in caveats(breakdown):
        terminal.hanging(Text(), Text(caveat, "dim"), indent=2)


def _heading(run_id: str, behavior: BehaviorDiagnosis) -> Text:
    name = run_id if behavior.name == run_id else f"{run_id} / {behavior.name}"
    size = plural(behavior.summaries, "summary", "summaries") if behavior.summaries else "no summary yet"
    if behavior.steps_trained or behavior.summaries:
        size = f"{plural(behavior.steps_trained, 'step')}, {size}"
    return Text.assemble(plain(name, "bold"), (f"  {size}", "dim"))


def _show_behavior(terminal: Terminal, behavior: BehaviorDiagnosis) -> None:
    for row in answer_rows(behavior):
        reply = Text(row.reply.ljust(ANSWER_WIDTH), ANSWER_STYLES.get(row.kind, "dim"))
        terminal.hanging(Text.assemble(row.question.ljust(QUESTION_WIDTH), reply), plain(row.detail, "dim"), indent=2)
    if behavior.breakdown:
        _show_breakdown(terminal, behavior.breakdown)
    _show_open_alerts(terminal, behavior)
    _show_past_alerts(terminal, behavior)
    terminal.hanging(Text("Next: ", "bold"), prose(behavior.verdict.next_step), indent=2)


def _show_open_alerts(terminal: Terminal, behavior: BehaviorDiagnosis) -> None:
    """Prints a behavior's open alerts, with each symptom under the first alert of its cause."""
    shown = shown_alerts(behavior)
    rules_seen = set()
    for alert in shown:
        is_first_of_rule = alert.rule not in rules_seen
        rules_seen.add(alert.rule)
        if alert.symptom_of:
            continue
        is_advised = (alert.is_pressing or alert.is_quiet) and not is_next_step(behavior, alert)
        show_alert(terminal, alert, indent=2, with_advice=is_advised)
        for symptom in shown:
            if is_first_of_rule and symptom.symptom_of == alert.rule:
                terminal.hanging(plain(f"symptom {symptom.rule}: ", "dim"), prose(symptom.message, "dim"), indent=4)


def _show_past_alerts(terminal: Terminal, behavior: BehaviorDiagnosis) -> None:
    past = taken_back(behavior)
    if not past:
        return
    latest = past[-MOST_PAST_RULES:]
    text = ", ".join(f"{alert.rule} ({alert.fired_step:,} to {alert.resolved_step:,})" for alert in latest)
    if len(past) > len(latest):
        text += f", and {len(past) - len(latest)} earlier"
    terminal.hanging(Text("Resolved: ", "dim"), plain(text, "dim"), indent=2)

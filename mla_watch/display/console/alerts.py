"""Alerts, and the other things that happen to a run, as lines."""

from rich.text import Text

from mla_watch.diagnosis.alerts import Alert
from mla_watch.diagnosis.events import BehaviorEvent, Fired, LessonChanged, Resolved, Rewound, RuleFailed
from mla_watch.diagnosis.rules.lessons import describe_lesson

from .terminal import Terminal, plain, prose

STYLES = {"note": "blue", "warning": "bold yellow", "critical": "bold red"}


def show_alert(terminal: Terminal, alert: Alert, where: str = "", indent: int = 0, with_advice: bool = True) -> None:
    heading = Text.assemble(
        (alert.severity.upper(), STYLES[alert.severity]),
        " ",
        plain(alert.rule, "bold"),
        plain(f" [{where}{', ' if where else ''}step {alert.fired_step:,}]", "dim"),
    )
    if terminal.is_rich:
        terminal.say(heading, indent)
        terminal.say(alert.message, indent + 2)
    else:
        terminal.say(heading + Text(" ") + prose(alert.message), indent)
    if with_advice:
        terminal.say(prose(alert.advice, "" if alert.is_warning else "dim"), indent + 2)


class Announcer:
    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self._notes_said: set[tuple[str, str, str | None]] = set()

    def announce(self, event: BehaviorEvent) -> None:
        where = f"{event.run_id} / {event.behavior}"
        if isinstance(event, Fired):
            self._fired(event.alert, where)
        elif isinstance(event, Resolved):
            if (alert := event.alert).is_warning:
                subject = f" {alert.subject}" if alert.subject else ""
                self._line("RESOLVED", "green", f"{alert.rule} [{where}, step {alert.resolved_step:,}]{subject}")
        elif isinstance(event, LessonChanged):
            curriculum = event.curriculum
            verb = "Reached" if curriculum.number > event.previous else "Back in"
            self._line(
                "LESSON",
                "green",
                f"[{where}, step {curriculum.curve.steps[-1]:,}] {verb} {describe_lesson(curriculum)}.",
            )
        elif isinstance(event, Rewound):
            text = f"Steps went back from {event.abandoned_step:,}. What was logged from here on is replaced."
            self._line("REWOUND", "blue", f"[{where}, step {event.step:,}] {text}")
        elif isinstance(event, RuleFailed):
            text = f"The rule {event.rule} failed ({event.error}) and is off for this run. Training goes on."
            self._line("FAULT", "red", f"[{where}] {text}{event.details}")

    def _fired(self, alert: Alert, where: str) -> None:
        if alert.is_warning or (where, alert.rule, alert.subject) not in self._notes_said:
            show_alert(self._terminal, alert, where)
        if not alert.is_warning:
            self._notes_said.add((where, alert.rule, alert.subject))

    def _line(self, label: str, style: str, text: str) -> None:
        self._terminal.say(Text.assemble((label, style), " ", plain(text)))

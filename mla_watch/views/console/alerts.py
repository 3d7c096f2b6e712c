"""Alerts, and the other things that happen to a run, as lines."""

from rich.text import Text

from mla_watch.model.finding import Alert
from mla_watch.rules.catalog import traits_of
from mla_watch.rules.descriptions.curves import describe_lesson
from mla_watch.verdict.events import BehaviorEvent, Fired, LessonChanged, Resolved, Rewound, RuleFailed

from .terminal import Terminal, plain, prose

# By an alert's label, the most telling first.
STYLES = {"critical": "bold red", "warning": "bold yellow", "suspect": "yellow", "symptom": "dim", "note": "blue"}


def show_alert(terminal: Terminal, alert: Alert, where: str = "", indent: int = 0, with_advice: bool = True) -> None:
    """Prints an alert: its heading, its message and, if wanted, its advice.

    `where` names the run and the behavior, if the screen does not.
    """
    step = f"step {alert.fired_step:,}"
    heading = Text.assemble(
        (alert.label.upper(), STYLES[alert.label]),
        " ",
        plain(alert.rule, "bold"),
        plain(f" [{where}, {step}]" if where else f" [{step}]", "dim"),
    )
    if terminal.is_rich:
        terminal.say(heading, indent)
        terminal.say(alert.message, indent + 2)
    else:
        terminal.say(heading + Text(" ") + prose(alert.message), indent)
    if with_advice:
        terminal.say(prose(alert.advice, "" if alert.is_pressing else "dim"), indent + 2)


def _key(alert: Alert, where: str) -> object:
    """What identifies an alert across its firings: its run and behavior, rule, subject and location."""
    return where, alert.rule, alert.subject, alert.location


def _is_milder(alert: Alert, than: Alert) -> bool:
    return (alert.is_warning, alert.is_pressing) < (than.is_warning, than.is_pressing)


class Announcer:
    """Prints what happens to a run as it happens. What was said is taken back.

    A note is said once, and most only `with_notes` or under --strict.
    """

    def __init__(self, terminal: Terminal, with_notes: bool = False) -> None:
        self._with_notes = with_notes
        self._terminal = terminal
        self._notes_said: set[object] = set()
        # What was printed, and has not been taken back.
        self._standing: dict[object, Alert] = {}

    def announce(self, event: BehaviorEvent) -> None:
        where = f"{event.run_id} / {event.behavior}"
        if isinstance(event, Fired):
            self._fired(event, where)
        elif isinstance(event, Resolved):
            said = self._standing.pop(_key(event.alert, where), None)
            if said or event.alert.is_warning:
                self._take_back(said or event.alert, where, event.alert.resolved_step or 0)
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

    def _fired(self, event: Fired, where: str) -> None:
        """Prints an alert that fired, unless it is hidden or an unwanted note. It first takes back a graver one."""
        alert = event.alert
        key = _key(alert, where)
        said = self._standing.pop(key, None)
        if said and (event.is_hidden or _is_milder(alert, said)):
            self._take_back(said, where, alert.fired_step)
        # A note of the clock tells someone who waits why nothing moves.
        shows_note = self._with_notes or event.is_strict or traits_of(alert.rule).live_only
        wants_note = shows_note and key not in self._notes_said
        if event.is_hidden or not (alert.is_pressing or wants_note):
            return
        show_alert(self._terminal, alert, where)
        self._standing[key] = alert
        if not alert.is_pressing:
            self._notes_said.add(key)

    def _take_back(self, alert: Alert, where: str, step: int) -> None:
        """Prints the RESOLVED line for an alert."""
        subject = f" {alert.subject}" if alert.subject else ""
        self._line(
            "RESOLVED", "green" if alert.is_pressing else "dim", f"{alert.rule} [{where}, step {step:,}]{subject}"
        )

    def _line(self, label: str, style: str, text: str) -> None:
        self._terminal.say(Text.assemble((label, style), " ", plain(text)))

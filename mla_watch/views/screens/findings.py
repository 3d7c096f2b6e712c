"""What was found in files or by a playtest."""

from collections.abc import Iterable

from rich.text import Text

from mla_watch.model.finding import Finding
from mla_watch.rules.catalog import traits_of
from mla_watch.views.console.alerts import STYLES
from mla_watch.views.console.terminal import Terminal, plain, prose


def show_findings(terminal: Terminal, findings: Iterable[Finding], in_prose: bool = False) -> None:
    """Prints each finding's message and fix, under its place and rule.

    With `in_prose`, the message names its subject, and has a line of its own.
    """
    for finding in findings:
        heading = Text()
        if finding.location:
            heading += plain(f"{finding.location}: ")
        heading += Text.assemble((finding.severity.upper(), STYLES[finding.severity]), (f" {finding.rule}", "bold"))
        if in_prose or traits_of(finding.rule).about_project:
            terminal.say(heading)
            terminal.say(prose(finding.message), indent=2)
            terminal.say(prose(finding.fix), indent=2)
            continue
        if finding.key:
            heading += plain(f" [{finding.key}]", "dim")
        terminal.say(heading)
        terminal.say(prose(finding.message + " " + finding.fix), indent=2)

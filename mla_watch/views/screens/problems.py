"""What `lint` found."""

from collections.abc import Iterable

from rich.text import Text

from mla_watch.model.finding import Finding
from mla_watch.views.console.alerts import STYLES
from mla_watch.views.console.terminal import Terminal, plain, prose


def show_problems(terminal: Terminal, problems: Iterable[Finding], in_prose: bool = False) -> None:
    for problem in problems:
        # Its message names its subject, and is long enough for a line of its own.
        of_project = in_prose or problem.rule.startswith("project-")
        terminal.say(
            Text.assemble(
                plain(f"{problem.location}: " if problem.location else ""),
                (problem.severity.upper(), STYLES[problem.severity]),
                (f" {problem.rule}", "bold"),
                plain(f" [{problem.key}]" if problem.key and not of_project else "", "dim"),
            )
        )
        for line in (problem.message, problem.fix) if of_project else (f"{problem.message} {problem.fix}",):
            terminal.say(prose(line), indent=2)

"""What `lint` found."""

from collections.abc import Iterable
from pathlib import Path

from rich.text import Text

from mla_watch.display.console.alerts import STYLES
from mla_watch.display.console.terminal import Terminal, plain, prose
from mla_watch.settings.lint.problem import Problem


def show_problems(terminal: Terminal, path: Path, problems: Iterable[Problem]) -> None:
    for problem in problems:
        terminal.say(
            Text.assemble(
                plain(f"{path}:{problem.line}: " if problem.line else f"{path}: "),
                (problem.severity.upper(), STYLES[problem.severity]),
                (f" {problem.rule}", "bold"),
                plain(f" [{problem.key}]" if problem.key else "", "dim"),
            )
        )
        terminal.say(prose(f"{problem.message} {problem.fix}"), indent=2)

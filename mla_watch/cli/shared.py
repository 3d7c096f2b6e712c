"""Steps that several commands take. Imported only once a command runs."""

import sys
from collections.abc import Sequence
from pathlib import Path

from rich.text import Text

from mla_watch.display.terminal import Terminal, prose
from mla_watch.errors import MlaWatchError
from mla_watch.logs.layout import RunSource
from mla_watch.logs.lookup import RunFinder, unique
from mla_watch.settings.trainer_config import TrainerConfig
from mla_watch.settings.yaml_file import read_yaml


def complain(message: str) -> None:
    terminal = Terminal(sys.stderr)
    first, *rest = message.split("\n")
    terminal.hanging(Text("Error: ", "bold red"), prose(first))
    for line in rest:
        terminal.say(line, indent=2)


def read_config(path: Path | None) -> TrainerConfig | None:
    return TrainerConfig(read_yaml(path).data) if path else None


def find_what_there_is(names: Sequence[str], results_dir: Path | None) -> list[RunSource]:
    """One bad name never hides the other runs."""
    finder, runs, errors = RunFinder(results_dir), [], []
    for name in names:
        try:
            runs += finder.find(name)
        except MlaWatchError as error:
            errors.append(error)
    for failure in errors[: None if runs else -1]:
        complain(str(failure))
    if not runs:
        raise errors[-1]
    return unique(runs)

"""Steps that several commands take. Imported only once a command runs."""

import contextlib
import io
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from rich.text import Text

from mla_watch.model.errors import MlaWatchError
from mla_watch.runs.layout import RunSource
from mla_watch.runs.lookup import RunFinder, unique
from mla_watch.sources.logs.tail import is_event_file
from mla_watch.system.files import replacing
from mla_watch.system.own_files import may_replace, remember
from mla_watch.views.console.terminal import Terminal, prose

OTHER_FORMATS = (".pdf", ".png", ".docx", ".xls", ".xlsx", ".parquet")


def complain(message: str) -> None:
    terminal = Terminal(sys.stderr)
    first, *rest = message.split("\n")
    terminal.hanging(Text("Error: ", "bold red"), prose(first))
    for line in rest:
        terminal.say(line, indent=2)


def find_what_there_is(names: Sequence[str], results_dir: Path | None) -> tuple[list[RunSource], bool]:
    """One bad name never hides the other runs. Also whether a name was a mistake, and not just a folder with no log."""
    finder, runs, errors = RunFinder(results_dir), [], []
    is_misnamed = False
    for name in names:
        try:
            runs += finder.find(name)
        except MlaWatchError as error:
            errors.append(error)
            is_misnamed |= not os.path.exists(name)
    for failure in errors[: None if runs else -1]:
        complain(str(failure))
    if not runs:
        raise errors[-1]
    return unique(runs), is_misnamed


@contextlib.contextmanager
def writing_to(path: Path | None, suffixes: Sequence[str] = ()) -> Iterator[IO[str]]:
    """UTF-8 text, to stdout or to a file that is replaced only once it is whole.

    No file is replaced but one that was written here, and has not changed since.
    """
    if path is None or str(path) == "-":
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        yield sys.stdout
        return
    if is_event_file(path.name) or path.is_dir():
        raise MlaWatchError(f"{path} is a folder or a training log. Give the name of a file to write.")
    if path.suffix and path.suffix.lower() not in suffixes and (path.is_file() or path.suffix in OTHER_FORMATS):
        raise MlaWatchError(f"This writes {' or '.join(suffixes[:2])}, so {path} is left alone. Choose another name.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not may_replace(path):
            raise MlaWatchError(
                f"{path} exists and may hold work of yours, so it is left alone. Delete it, or choose another -o."
            )
        is_device = path.exists() and not path.is_file()
        with contextlib.nullcontext(path) if is_device else replacing(path.resolve()) as target:  # noqa: SIM117
            with target.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
                yield stream
        if not is_device:
            remember(path)
    except OSError as error:
        raise MlaWatchError(
            f"Cannot write {path}: {error.strerror}. Choose another -o, or close the file if it is open."
        ) from None

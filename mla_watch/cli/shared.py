"""Steps that several commands take."""

import contextlib
import io
import sys
from collections.abc import Iterator, Sequence
from enum import Enum
from pathlib import Path
from typing import IO

import typer
from rich.text import Text

from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.exit_codes import ExitCode
from mla_watch.runs.lookup import Found, RunFinder
from mla_watch.runs.watch_config import read_watch_config
from mla_watch.sources.config.trainer_config import TrainerConfig, read_config
from mla_watch.sources.logs.tail import is_event_file
from mla_watch.system.files import replacing
from mla_watch.system.own_files import may_replace, remember
from mla_watch.views.console.terminal import Terminal, prose

OTHER_FORMATS = (".pdf", ".png", ".docx", ".xls", ".xlsx", ".parquet")


def complain(message: str) -> None:
    """Prints an error on stderr."""
    terminal = Terminal(sys.stderr)
    first, *rest = message.split("\n")
    terminal.hanging(Text("Error: ", "bold red"), prose(first))
    for line in rest:
        terminal.say(line, indent=2)


def read_judging(
    *, settings: Path | None, config: Path | None, goal: Enum | None, strict: bool, ignore: Sequence[str] | None
) -> tuple[WatchConfig, TrainerConfig | None]:
    """Reads the flags on how runs are judged, and the files that they name."""
    watch_config = read_watch_config(
        settings=settings, config=config, goal=goal.value if goal else None, strict=strict, ignore=ignore or ()
    )
    return watch_config, read_config(config)


def find_runs(names: Sequence[str], results_dir: Path | None) -> Found:
    """The runs that these names stand for. It complains of each bad name, and ends the command if none is good."""
    found = RunFinder(results_dir).find_what_there_is(names)
    for error in found.errors:
        complain(str(error))
    if not found.runs:
        raise typer.Exit(ExitCode.BAD_USAGE)
    return found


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
    _refuse_other_kind_of_file(path, suffixes)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not may_replace(path):
            raise MlaWatchError(
                f"{path} exists and may hold work of yours, so it is left alone. Delete it, or choose another -o."
            )
        if path.exists() and not path.is_file():
            # A device or a pipe cannot be replaced.
            with _open_for_text(path) as stream:
                yield stream
            return
        with replacing(path.resolve()) as partial, _open_for_text(partial) as stream:
            yield stream
        remember(path)
    except OSError as error:
        raise MlaWatchError(
            f"Cannot write {path}: {error.strerror}. Choose another -o, or close the file if it is open."
        ) from None


def _refuse_other_kind_of_file(path: Path, suffixes: Sequence[str]) -> None:
    if is_event_file(path.name) or path.is_dir():
        raise MlaWatchError(f"{path} is a folder or a training log. Give the name of a file to write.")
    if path.suffix and path.suffix.lower() not in suffixes and (path.is_file() or path.suffix in OTHER_FORMATS):
        raise MlaWatchError(f"This writes {' or '.join(suffixes[:2])}, so {path} is left alone. Choose another name.")


def _open_for_text(path: Path) -> IO[str]:
    return path.open("w", encoding="utf-8", errors="backslashreplace", newline="")

"""The command line: one thin module a command, which `loading.py` imports when it is called."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from mla_watch.model.errors import MlaWatchError
from mla_watch.model.exit_codes import ExitCode

from .loading import LazyGroup

app = typer.Typer(
    name="mla-watch",
    cls=LazyGroup,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 110, "help_option_names": ["--help", "-h"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        # Slow to import, and needed for nothing else.
        from importlib.metadata import version

        print(f"mla-watch {version('mla-watch')}")
        raise typer.Exit


@app.callback()
def overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Train with Unity ML-Agents, and hear live what is wrong and what to try.

    New here? Run `mla-watch demo`.
    """


def main() -> None:
    """Runs the command line, and turns our errors and the system's into a message and exit code 2."""
    # Python's last search for garbage would add a tenth of a second to every command.
    atexit.register(gc.freeze)
    # Imports and log entries make many objects and few cycles, so searching after every 700 only costs time.
    gc.set_threshold(50_000)
    try:
        # Globs are ours to expand: they may be of run-ids, or meant for the trainer.
        app(prog_name="mla-watch", windows_expand_args=False)
    except MlaWatchError as error:
        _fail(str(error))
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        _fail(f"{error.strerror or error}{where}. Check the path, its permissions and the free disk space.")


def _fail(message: str) -> None:
    """Prints an error, and exits with code 2."""
    # It loads the console, which `--help` does without.
    from .shared import complain

    complain(message)
    sys.exit(ExitCode.BAD_USAGE)

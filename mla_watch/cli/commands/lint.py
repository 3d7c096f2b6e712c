from pathlib import Path
from typing import Annotated

import typer

from mla_watch.cli import options
from mla_watch.exit_codes import ExitCode


def lint(
    configs: Annotated[list[Path], typer.Argument(metavar="CONFIG", help="Trainer configs.", show_default=False)],
    ignore: options.Ignore = None,
    settings: options.Settings = None,
    as_json: options.Json = False,
) -> None:
    """Check a trainer config, without starting the trainer.

    Exits 0 with no warning, 1 with one, and 2 on bad usage or when nothing is readable.
    """
    from dataclasses import asdict

    from mla_watch.cli.shared import complain
    from mla_watch.display.json_output import print_json
    from mla_watch.display.problems import show_problems
    from mla_watch.display.terminal import Terminal
    from mla_watch.errors import MlaWatchError
    from mla_watch.settings.lint import as_preferred, lint_file
    from mla_watch.watching.watch_config import read_watch_config

    terminal, found = Terminal(), {}
    for path in configs:
        watch_config = read_watch_config(settings, path, ignore=ignore or ())
        try:
            found[path] = as_preferred(lint_file(path), watch_config)
        except MlaWatchError as error:
            complain(str(error))
    if as_json:
        print_json(configs=[{"path": path, "problems": list(map(asdict, each))} for path, each in found.items()])
    for path, problems in () if as_json else found.items():
        show_problems(terminal, path, problems)
        if not problems:
            terminal.verbatim(f"{path}: no problems found.")
    has_warning = any(problem.severity != "note" for problems in found.values() for problem in problems)
    raise typer.Exit(ExitCode.BAD_USAGE if not found else ExitCode.PROBLEM if has_warning else ExitCode.OK)

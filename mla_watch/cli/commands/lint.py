import os
from pathlib import Path
from typing import Annotated

import typer

from mla_watch.cli import options
from mla_watch.exit_codes import ExitCode


def lint(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE", help="Trainer configs, .demo files, or folders of .demo files.", show_default=False
        ),
    ],
    ignore: options.Ignore = None,
    settings: options.Settings = None,
    trainer: options.TrainerPath = None,
    as_json: options.Json = False,
) -> None:
    """Check a trainer config or a recording, without training.

    Exits 0 with no warning, 1 with one, and 2 on bad usage or when a file cannot be read.
    """
    from mla_watch.cli.shared import complain
    from mla_watch.display.console.terminal import Terminal
    from mla_watch.display.formats.json_output import print_json
    from mla_watch.display.views.problems import show_problems
    from mla_watch.errors import MlaWatchError
    from mla_watch.lint.config import lint_file
    from mla_watch.lint.rules import as_preferred
    from mla_watch.watching.watch_config import read_watch_config

    terminal, found, errors = Terminal(), {}, []
    recordings = [path for path in files if path.suffix.lower() == ".demo" or os.path.isdir(path)]
    for path in (path for path in files if path not in recordings):
        watch_config = read_watch_config(settings, path, ignore=ignore or ())
        try:
            found[path] = as_preferred(lint_file(path), watch_config)
        except MlaWatchError as error:
            errors.append(str(error))
    if recordings:
        from mla_watch.cli.progress import working
        from mla_watch.install.trainer import find_trainer
        from mla_watch.lint.config.demo_paths import renaming
        from mla_watch.lint.recordings import lint_recordings, recordings_in

        usable = [path for path in recordings if recordings_in(path)]
        for path in (path for path in recordings if path not in usable):
            why = "holds no `.demo` file" if os.path.isdir(path) else "is not there"
            missing = f"{path} {why}. Give a trainer config, a `.demo` file, or a folder that has some."
            errors.append(f"{path}: {fix}" if (fix := renaming(path)) else missing)
        watch_config = read_watch_config(settings, None, ignore=ignore or ())
        try:
            with working("Reading recordings"):
                judged = lint_recordings(usable, find_trainer(trainer)) if usable else {}
            found |= {path: as_preferred(problems, watch_config) for path, problems in judged.items()}
        except MlaWatchError as error:
            errors.append(str(error))
    for message in errors:
        complain(message)
    if as_json:
        print_json(
            configs=[
                {"path": path, "problems": [problem.as_data() for problem in each]} for path, each in found.items()
            ]
        )
    for path, problems in () if as_json else found.items():
        show_problems(terminal, problems)
        if not problems:
            terminal.verbatim(f"{path}: no problems found.")
    has_warning = any(problem.severity != "note" for problems in found.values() for problem in problems)
    raise typer.Exit(ExitCode.BAD_USAGE if errors else ExitCode.PROBLEM if has_warning else ExitCode.OK)

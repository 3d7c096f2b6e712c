from pathlib import Path
from typing import Annotated

import typer

from mla_watch.cli import options
from mla_watch.model.exit_codes import ExitCode


def lint(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="PATH",
            help="A Unity project, trainer configs, .demo files, or folders of those. Default: the project here.",
            show_default=False,
        ),
    ] = None,
    project: options.ProjectPath = None,
    scenes: options.Scenes = None,
    ignore: options.Ignore = None,
    settings: options.Settings = None,
    trainer: options.TrainerPath = None,
    as_json: options.Json = False,
) -> None:
    """Check a Unity project, a trainer config or a recording, without training.

    Exits 0 with no warning, 1 with one, and 2 on bad usage or when a file cannot be read.
    """
    from mla_watch.cli.linting import Linter
    from mla_watch.cli.shared import complain
    from mla_watch.views.console.terminal import Terminal
    from mla_watch.views.formats.json_output import print_json
    from mla_watch.views.screens.problems import show_problems
    from mla_watch.views.screens.project import agents_as_data, show_project

    terminal, linter = Terminal(), Linter(settings, ignore or (), project, scenes or ())
    linter.run(files or (), trainer)
    entries = []
    for path, problems in linter.found.items():
        entries.append({"path": path, "problems": [problem.as_data() for problem in problems]})
        if read := linter.projects.get(path):
            entries[-1] |= {"agents": agents_as_data(read), "unread": read.unread}
        if read and not as_json:
            show_project(terminal, read, problems, is_complete=path not in linter.incomplete)
        elif not as_json:
            show_problems(terminal, problems)
            if not problems:
                terminal.verbatim(f"{path}: no problems found.")
    # Last, where a long listing does not hide them.
    for message in linter.errors:
        complain(message)
    if as_json:
        print_json(configs=entries)
    has_warning = any(problem.severity != "note" for problems in linter.found.values() for problem in problems)
    raise typer.Exit(ExitCode.BAD_USAGE if linter.errors else ExitCode.PROBLEM if has_warning else ExitCode.OK)

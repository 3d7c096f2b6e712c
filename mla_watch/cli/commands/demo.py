from pathlib import Path
from typing import Annotated

import typer

from mla_watch.cli import options
from mla_watch.cli.command_classes import WAS_STOPPED
from mla_watch.cli.loading import run_command

FOLDERS = ("faulty", "healthy", "project")


def demo(
    context: typer.Context,
    results_dir: Annotated[Path, typer.Option("--results-dir", metavar="FOLDER", help="Where the runs go.")] = Path(
        "summaries"
    ),
    trainer: options.TrainerPath = None,
) -> None:
    """See it all on the practice game, with no Unity.

    It builds the trainer if there is none, and writes a small Unity project with a mistake. Then it runs lint,
    playtest, train, retry and model there, and writes a report that compares the runs.
    """
    import itertools
    import os

    from mla_watch.cli.demo_project import write_project
    from mla_watch.cli.launching import find_or_build_trainer
    from mla_watch.model.errors import MlaWatchError
    from mla_watch.model.exit_codes import ExitCode
    from mla_watch.model.wording import command_line
    from mla_watch.runs.records.journal import read_journal
    from mla_watch.views.console.terminal import Terminal, plain

    terminal = Terminal()
    find_or_build_trainer(terminal, trainer, ask=False)
    # An earlier demo is the user's by now, and is left alone.
    prefixes = ("demo" if number == 1 else f"demo{number}" for number in itertools.count(1))
    prefix = next(p for p in prefixes if not any(os.path.lexists(results_dir / f"{p}-{each}") for each in FOLDERS))
    faulty, healthy, folder = (f"{prefix}-{each}" for each in FOLDERS)
    # One folder deeper than `find_project` searches, or later commands would take it for the user's game.
    project = results_dir / folder / "Walker"
    try:
        write_project(project)
    except OSError as error:
        raise MlaWatchError(f"Cannot write {project}: {error.strerror}. Choose another --results-dir.") from None
    terminal.verbatim(f"The practice game stands in for Unity. Its script and scene are in {project}.")
    game = ["--practice", "--practice-fault=world-coordinates", f"--project={project}", "--seed=1"]
    game += [f"--trainer={trainer}"] if trainer else []
    steps = [
        ("Read the script and the scene.", None, ["lint", f"--project={project}"]),
        ("Try the game before training it.", None, ["playtest", "--max-time=10s", *game]),
        (
            "Train it anyway, with its mistake: it observes world positions.",
            faulty,
            ["train", f"--run-id={faulty}", "--set=max_steps=16000", *game],
        ),
        ("Train again, with the change that the verdict named.", healthy, ["retry", faulty, f"--run-id={healthy}"]),
        ("Copy the model into the project.", None, ["model", healthy, f"--to={project / 'Assets' / 'Models'}"]),
    ]
    where = f"--results-dir={results_dir}"
    for number, (heading, run, (command, *arguments)) in enumerate(steps, 1):
        terminal.say()
        terminal.say(plain(f"Step {number} of {len(steps)}. {heading}", "bold"))
        terminal.verbatim(command_line("mla-watch", command, *arguments), style="cyan")
        code = run_command(context, command, arguments if command == "lint" else [*arguments, where])
        if command in ("lint", "playtest") and code == ExitCode.PROBLEM:
            # Their warnings are what the demo shows.
            code = ExitCode.OK
        # The trainer exits 0 after Ctrl+C too.
        is_unfinished = run and all(each.ending != "finished" for each in read_journal(results_dir / run))
        if code != ExitCode.OK or is_unfinished or context.meta.get(WAS_STOPPED):
            raise typer.Exit(code)
    report = results_dir / f"{prefix}-report.html"
    terminal.say()
    terminal.verbatim(f"To see both runs side by side: {command_line('mla-watch', 'compare', healthy, faulty, where)}")
    run_command(context, "report", [healthy, faulty, where, f"--output={report}"])
    terminal.verbatim(f"Open it in a browser: {report.resolve().as_uri()}")
    terminal.say("For your own game: go to your Unity project's folder, and begin with `mla-watch lint`.")

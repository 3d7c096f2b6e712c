from pathlib import Path
from typing import Annotated

import typer

from mla_watch.cli import options
from mla_watch.cli.command_classes import run_command

RUNS = ("faulty", "healthy")


def demo(
    context: typer.Context,
    results_dir: Annotated[Path, typer.Option("--results-dir", metavar="FOLDER", help="Where the runs go.")] = Path(
        "summaries"
    ),
    trainer: options.TrainerPath = None,
) -> None:
    """See it all on the practice game, with no Unity.

    It builds the trainer if there is none, trains a game with a mistake, names and fixes it, and compares the runs.
    """
    import itertools

    from mla_watch.cli.launching import find_or_build_trainer
    from mla_watch.display.console.terminal import Terminal, plain
    from mla_watch.exit_codes import ExitCode
    from mla_watch.logs.journal import read_journal
    from mla_watch.wording import command_line

    terminal = Terminal()
    find_or_build_trainer(terminal, trainer, ask=False)
    # An earlier demo is the user's by now, and is left alone.
    prefixes = ("demo" if number == 1 else f"demo{number}" for number in itertools.count(1))
    prefix = next(p for p in prefixes if not any((results_dir / f"{p}-{run}").exists() for run in RUNS))
    faulty, healthy = (f"{prefix}-{run}" for run in RUNS)
    game = [
        "--practice",
        "--practice-fault=world-coordinates",
        "--seed=1",
        "--set=max_steps=24000",
        *([f"--trainer={trainer}"] if trainer else []),
    ]
    steps = [
        (
            "This game has a common mistake: it observes world positions.",
            faulty,
            ["train", f"--run-id={faulty}", *game],
        ),
        ("Train again, with the change that the verdict named.", healthy, ["retry", faulty, f"--run-id={healthy}"]),
        ("Compare the two.", None, ["compare", healthy, faulty]),
    ]
    where = f"--results-dir={results_dir}"
    for number, (heading, run, (command, *arguments)) in enumerate(steps, 1):
        terminal.say()
        terminal.say(plain(f"Step {number} of {len(steps)}. {heading}", "bold"))
        terminal.verbatim(command_line("mla-watch", command, *arguments), style="cyan")
        code = run_command(context, command, [*arguments, where])
        # The trainer exits 0 after Ctrl+C too.
        if code != ExitCode.OK or (run and all(each.ending != "finished" for each in read_journal(results_dir / run))):
            raise typer.Exit(code)
    report = results_dir / f"{prefix}-report.html"
    run_command(context, "report", [healthy, faulty, where, f"--output={report}"])
    terminal.verbatim(f"Open it in a browser: {report.resolve().as_uri()}")
    terminal.say("For your own game: `mla-watch train YOUR_CONFIG.yaml --run-id=firstRun`, then press Play in Unity.")

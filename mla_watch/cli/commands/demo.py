from pathlib import Path
from typing import Annotated

import typer

from mla_watch.cli import options

# A name, what to expect, and the faults to plant.
RUNS = (
    ("healthy", "A healthy run: reward climbs to about 0.95, and nothing warns.", ()),
    ("faulty", "The same, but the agent goes blind at step 20,000. Watch for the warning.", ("blind@20000",)),
)


def demo(
    results_dir: Annotated[Path, typer.Option("--results-dir", metavar="FOLDER", help="Where the runs go.")] = Path(
        "summaries"
    ),
    trainer: options.TrainerPath = None,
) -> None:
    """See it all on the practice game, with no Unity.

    It builds the trainer if there is none, trains a healthy run and a faulty one, and compares them.
    """
    import itertools

    from mla_watch.cli.comparing import read_tracks, show_comparison, write_report
    from mla_watch.cli.launching import find_or_build_trainer, read_practice, supervise
    from mla_watch.comparison.compare import Question
    from mla_watch.comparison.selection import select
    from mla_watch.display.terminal import Terminal, plain
    from mla_watch.logs.lookup import RunFinder
    from mla_watch.settings.watch_config import WatchConfig
    from mla_watch.training.job import make_job
    from mla_watch.training.run_options import CommandLine
    from mla_watch.wording import command_line

    terminal = Terminal()
    found = find_or_build_trainer(terminal, trainer, ask=False)
    # An earlier demo is the user's by now, and is left alone.
    prefixes = ("demo" if number == 1 else f"demo{number}" for number in itertools.count(1))
    prefix = next(p for p in prefixes if not any((results_dir / f"{p}-{run[0]}").exists() for run in RUNS))
    for number, (name, expectation, faults) in enumerate(RUNS, 1):
        terminal.say()
        terminal.say(plain(f"Demo {number} of {len(RUNS)}. {expectation}", "bold"))
        command = CommandLine(None, (f"--run-id={prefix}-{name}", f"--results-dir={results_dir}", "--seed=1"))
        result = supervise(terminal, make_job(command, WatchConfig(), read_practice(True, None, faults)), found)
        if result.ending != "finished":
            raise typer.Exit(result.exit_code)
    selection = select(RunFinder(results_dir), [f"{prefix}-{run[0]}" for run in RUNS], {})
    terminal.say()
    terminal.say(plain(command_line("mla-watch", "compare", *selection.runs), "bold"))
    show_comparison(terminal, read_tracks(selection, Question(), WatchConfig()), Question())
    write_report(report := results_dir / f"{prefix}-report.html", selection, Question(), WatchConfig())
    terminal.verbatim(f"Open the report in a browser: {report.resolve().as_uri()}")
    terminal.say("For your own game: `mla-watch train YOUR_CONFIG.yaml --run-id=firstRun`, then press Play in Unity.")

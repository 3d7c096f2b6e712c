import sys
from dataclasses import asdict
from enum import Enum
from typing import Annotated

import typer

from mla_watch.cli import launching, options
from mla_watch.cli.comparing import write_report
from mla_watch.cli.taking_flags import invocation_of, takes_flags
from mla_watch.launch.flags import DECLARED, Flags
from mla_watch.launch.process.signals import StopRequests, catching_signals
from mla_watch.launch.sweep.planning import plan_sweep
from mla_watch.launch.sweep.spec import SweepSpec
from mla_watch.launch.sweep.summary import Standings, sum_up
from mla_watch.views.console.terminal import Terminal
from mla_watch.views.formats.json_output import print_json
from mla_watch.views.live.screen import Screen
from mla_watch.views.live.sweep import SweepView, show_ranking


class RankedBy(str, Enum):
    """The values of --metric."""

    REWARD = "reward"
    SUCCESS = "success"


@takes_flags(name for name, flag in DECLARED.items() if flag.in_sweep)
def sweep(
    context: typer.Context,
    arguments: options.TrainerArguments = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUES",
            help="a,b,c for a grid; log:LOW:HIGH or linear:LOW:HIGH to search. Repeatable.",
        ),
    ] = None,
    seeds: Annotated[int, typer.Option("--seeds", metavar="N", min=1, max=1000, help="Runs of each setting.")] = 1,
    trials: Annotated[
        int | None, typer.Option("--trials", metavar="N", min=1, max=10_000, help="Settings to try in a range.")
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option("--jobs", metavar="N", min=1, help="Runs at a time. Default: 1, or one for each worker."),
    ] = None,
    prune: Annotated[bool, typer.Option("--prune", help="Stop runs that are collapsed, broken or far behind.")] = False,
    metric: Annotated[RankedBy, typer.Option("--metric", help="What to search, prune and rank by.")] = RankedBy.REWARD,
    scheduler: Annotated[
        str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Use this Dask cluster.")
    ] = None,
    as_json: options.Json = False,
    *,
    flags: Flags,
) -> None:
    """Train many seeds and settings, and rank them.

    Other flags go to each run's trainer. Ctrl+C saves every run, and --resume goes on.
    """
    terminal = Terminal(sys.stderr if as_json else None)
    dialogue = launching.dialogue_on(terminal)
    spec = plan_sweep(
        invocation_of(context, arguments, flags),
        dialogue,
        vary=vary or (),
        seed_count=seeds,
        trials=trials,
        prunes=prune,
        by_success=metric is RankedBy.SUCCESS,
        runs_here=scheduler is None,
    )
    # It needs Optuna and Dask, which are an extra. `plan_sweep` has seen that they are there.
    from mla_watch.launch.sweep.runner import open_sweep

    requests = StopRequests()
    with (
        open_sweep(spec, scheduler, jobs, requests, dialogue) as runner,
        catching_signals(requests),
        Screen(terminal) as screen,
    ):
        view = SweepView(screen, terminal, spec.run_count)
        requests.on_request = view.say_stopping
        ended = runner.run(view)
    standings = sum_up(spec, ended, was_stopped=bool(requests.reason), dialogue=dialogue)
    _show(terminal, spec, standings, as_json)
    raise typer.Exit(standings.exit_code)


def _show(terminal: Terminal, spec: SweepSpec, standings: Standings, as_json: bool) -> None:
    if as_json:
        print_json(ranking=list(map(asdict, standings.ranks)), conclusion=standings.conclusion, metric=standings.metric)
    show_ranking(terminal, standings.ranks, standings.conclusion, standings.metric)
    if standings.has_a_winner:
        write_report(spec.report, standings.selection, standings.criteria, spec.plan.watch_config)
        terminal.verbatim(f"Best config: {spec.best_config}")
        terminal.verbatim(f"Report: {spec.report}")
    if standings.is_interrupted:
        terminal.say("The sweep was interrupted. To go on, run the same command with --resume.")

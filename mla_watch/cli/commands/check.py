from functools import partial

import typer

from mla_watch.cli import options
from mla_watch.cli.shared import complain, find_runs, read_judging
from mla_watch.cli.workers import map_runs
from mla_watch.runs.diagnose import diagnose_run, exit_code_of, is_any_readable
from mla_watch.views.console.terminal import Terminal
from mla_watch.views.formats.json_output import diagnoses_as_data, print_json
from mla_watch.views.screens.verdict import show_diagnosis


def check(
    runs: options.Runs,
    results_dir: options.ResultsDir = None,
    config: options.Config = None,
    goal: options.EpisodeGoal = None,
    strict: options.Strict = False,
    ignore: options.Ignore = None,
    settings: options.Settings = None,
    details: options.Details = False,
    as_json: options.Json = False,
) -> None:
    """Say whether the agent does its task, and what to do next.

    Exits 0 with no open warning, 1 with one or a crashed rule, and 2 on bad usage or when nothing is readable.
    """
    watch_config, trainer_config = read_judging(
        settings=settings, config=config, goal=goal, strict=strict, ignore=ignore
    )
    diagnose = partial(diagnose_run, watch_config=watch_config, config=trainer_config)
    found = find_runs(runs, results_dir)
    diagnoses = map_runs(diagnose, found.runs)
    if as_json:
        print_json(runs=diagnoses_as_data(diagnoses))
    else:
        terminal = Terminal()
        for diagnosis in diagnoses:
            show_diagnosis(terminal, diagnosis, with_details=details)
    if not is_any_readable(diagnoses):
        complain("There is no readable log here. Check the path, or wait for the trainer to begin one.")
    raise typer.Exit(exit_code_of(diagnoses, found))

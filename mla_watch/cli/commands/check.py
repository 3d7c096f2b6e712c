import typer

from mla_watch.cli import options
from mla_watch.model.exit_codes import ExitCode


def check(
    runs: options.Runs,
    results_dir: options.ResultsDir = None,
    config: options.Config = None,
    goal: options.EpisodeGoal = None,
    strict: options.Strict = False,
    ignore: options.Ignore = None,
    settings: options.Settings = None,
    as_json: options.Json = False,
) -> None:
    """Diagnose runs as they stand.

    Exits 0 with no open warning, 1 with one or a crashed rule, and 2 on bad usage or when nothing is readable.
    """
    from functools import partial

    from mla_watch.cli.shared import complain, find_what_there_is
    from mla_watch.cli.workers import map_runs
    from mla_watch.runs.diagnose import diagnose_run
    from mla_watch.runs.watch_config import read_watch_config
    from mla_watch.sources.config.trainer_config import read_config
    from mla_watch.views.console.terminal import Terminal
    from mla_watch.views.formats.json_output import diagnoses_as_data, print_json
    from mla_watch.views.screens.verdict import show_diagnosis, show_journal

    watch_config, trainer_config, terminal = (
        read_watch_config(settings, config, goal and goal.value, strict, ignore or ()),
        read_config(config),
        Terminal(),
    )
    found, is_misnamed = find_what_there_is(runs, results_dir)
    diagnoses = map_runs(partial(diagnose_run, watch_config=watch_config, config=trainer_config), found)
    for diagnosis in () if as_json else diagnoses:
        show_diagnosis(terminal, diagnosis, with_models=True)
        show_journal(terminal, diagnosis)
    if as_json:
        print_json(runs=diagnoses_as_data(diagnoses))
    if not any(diagnosis.is_readable for diagnosis in diagnoses):
        complain("There is no readable log here. Check the path, or wait for the trainer to begin one.")
        raise typer.Exit(ExitCode.BAD_USAGE)
    if is_misnamed:
        raise typer.Exit(ExitCode.BAD_USAGE)
    has_crashed = any(behavior.failed_rules for diagnosis in diagnoses for behavior in diagnosis.behaviors)
    has_warning = any(diagnosis.open_warnings for diagnosis in diagnoses)
    raise typer.Exit(ExitCode.PROBLEM if has_warning or has_crashed else ExitCode.OK)

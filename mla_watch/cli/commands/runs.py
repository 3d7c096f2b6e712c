import typer

from mla_watch.cli import options
from mla_watch.model.exit_codes import ExitCode


def runs(
    names: options.OptionalRuns = None,
    results_dir: options.ResultsDir = None,
    settings: options.Settings = None,
    as_json: options.Json = False,
) -> None:
    """List the runs that are here, newest first."""
    import time
    from functools import partial

    from mla_watch.cli.shared import find_what_there_is
    from mla_watch.cli.workers import map_runs
    from mla_watch.runs.differences.lineage import lineage_of
    from mla_watch.runs.lookup import RunFinder
    from mla_watch.runs.overview_cache import cached_overview, fresh_overview
    from mla_watch.runs.watch_config import read_watch_config
    from mla_watch.views.console.progress import each_run
    from mla_watch.views.console.terminal import Terminal
    from mla_watch.views.formats.json_output import print_json
    from mla_watch.views.screens.run_list import overviews_as_data, show_runs

    finder, watch_config = RunFinder(results_dir), read_watch_config(settings)
    found, is_misnamed = find_what_there_is(names, results_dir) if names else (finder.everything, False)
    cached = {run: overview for run in each_run(found) if (overview := cached_overview(run, watch_config))}
    unread = [run for run in found if run not in cached]
    known = cached | dict(
        zip(unread, map_runs(partial(fresh_overview, watch_config=watch_config), unread), strict=True)
    )
    overviews = sorted((known[run] for run in found), key=lambda run: -run.last_written)
    # Not cached, as they also depend on the parent's files.
    lineages = {
        run.path: lineage
        for run in overviews
        if run.has_launches and (lineage := lineage_of(run.path, [each.name for each in run.behaviors]))
    }
    if as_json:
        print_json(runs=overviews_as_data(overviews, lineages))
    elif overviews:
        show_runs(Terminal(), overviews, lineages, time.time())
    else:
        Terminal().say(f"No runs in {finder.where}. Start one with `mla-watch train`, or give --results-dir.")
    raise typer.Exit(ExitCode.BAD_USAGE if is_misnamed else ExitCode.OK)

from dataclasses import asdict
from typing import Annotated

import typer

from mla_watch.cli import options
from mla_watch.cli.comparing import follow_comparison, read_tracks, show_comparison
from mla_watch.cli.shared import read_judging, writing_to
from mla_watch.model.errors import MlaWatchError
from mla_watch.runs.comparison.compare import compare_tracks
from mla_watch.runs.comparison.result import Criteria
from mla_watch.runs.comparison.selection import parse_groups, select
from mla_watch.runs.lookup import RunFinder
from mla_watch.views.console.terminal import Terminal
from mla_watch.views.formats.comparison_csv import csv_rows
from mla_watch.views.formats.comparison_text import markdown_of
from mla_watch.views.formats.json_output import print_json
from mla_watch.views.formats.tables import write_csv


def compare(
    runs: options.RunsOrGroups = None,
    group: options.Groups = None,
    metric: options.MetricTag = None,
    target: options.Target = None,
    lower_is_better: options.LowerIsBetter = False,
    live: Annotated[bool, typer.Option("--live", help="Keep it up to date while the runs train.")] = False,
    shows_all: Annotated[
        bool, typer.Option("--all", help="Show every run, though they do not fit the window.")
    ] = False,
    as_json: options.Json = False,
    as_markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown tables.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, with a row for each run.")] = False,
    with_source: options.WithSource = False,
    results_dir: options.ResultsDir = None,
    config: options.Config = None,
    goal: options.EpisodeGoal = None,
    strict: options.Strict = False,
    ignore: options.Ignore = None,
    settings: options.Settings = None,
) -> None:
    """Show runs side by side: which did better, and what differed."""
    if sum([live, as_json, as_markdown, as_csv]) > 1:
        raise MlaWatchError("Choose one of --live, --json, --markdown and --csv.")
    watch_config, trainer_config = read_judging(
        settings=settings, config=config, goal=goal, strict=strict, ignore=ignore
    )
    selection = select(RunFinder(results_dir), runs or (), parse_groups(group or ()))
    criteria = Criteria(metric, target, lower_is_better, selection.groups)
    if live:
        follow_comparison(Terminal(), selection, criteria, watch_config, trainer_config, shows_all)
        return
    tracks = read_tracks(selection, criteria, watch_config, trainer_config)
    if as_json:
        print_json(**asdict(compare_tracks(tracks, criteria)))
    elif as_markdown:
        with writing_to(None) as stream:
            stream.write(markdown_of(compare_tracks(tracks, criteria), with_source))
    elif as_csv:
        with writing_to(None) as stream:
            write_csv(stream, csv_rows(compare_tracks(tracks, criteria)))
    else:
        show_comparison(Terminal(), selection, tracks, criteria, shows_all)

"""Runs a sweep that has been checked, and sums it up. Only this needs the `sweep` extra."""

import time
from collections.abc import Sequence
from dataclasses import asdict, replace

import yaml

from mla_watch.launch.process.control_dir import ControlDir
from mla_watch.launch.process.signals import StopRequests, catching_signals
from mla_watch.launch.sweep.cluster import check_workers, connected
from mla_watch.launch.sweep.ranking import by_setting, rank
from mla_watch.launch.sweep.runner import Runner
from mla_watch.launch.sweep.spec import SweepSpec
from mla_watch.launch.sweep.study import Study, Trial
from mla_watch.launch.train.run_folder import set_aside
from mla_watch.model.exit_codes import ExitCode
from mla_watch.model.logs.metrics import Metric
from mla_watch.runs.comparison.basis import SUCCESS
from mla_watch.runs.comparison.compare import Criteria, compare_tracks
from mla_watch.runs.comparison.selection import Selection
from mla_watch.runs.layout import RunSource, behaviors_in
from mla_watch.runs.records.launch import OWN_FOLDER
from mla_watch.sources.config.edits import applied
from mla_watch.sources.config.game_arguments import hidden_config
from mla_watch.system.own_files import may_replace, remember
from mla_watch.views.console.terminal import Terminal
from mla_watch.views.formats.json_output import print_json
from mla_watch.views.live.screen import Screen
from mla_watch.views.live.sweep import SweepView, show_ranking

from .comparing import read_tracks, write_report


def carry_out(terminal: Terminal, spec: SweepSpec, scheduler: str | None, jobs: int | None, as_json: bool) -> int:
    requests = StopRequests()
    with ControlDir(spec.folder).claimed(spec.name), connected(scheduler, jobs or 1) as client:
        if not client.nthreads():
            terminal.say("Waiting for a worker to join the cluster.")
        while not client.nthreads():
            time.sleep(1)
        check_workers(client, spec, is_local=scheduler is None)
        study = Study(spec)
        with catching_signals(requests), Screen(terminal) as screen:
            requests.on_request = lambda: screen.say("Stopping. Every running trial is saving its model.")
            view = SweepView(screen, terminal, spec.setting_count * spec.seed_count)
            Runner(spec, study, client, scheduler is not None, requests, view).run(jobs or len(client.nthreads()))
    trials = list(study.trials.values())
    has_a_result = _sum_up(terminal, spec, trials, as_json)
    if requests.reason and not all(trial.is_done for trial in trials):
        terminal.say("The sweep was interrupted. To go on, run the same command with --resume.")
        return ExitCode.INTERRUPTED
    return ExitCode.OK if has_a_result else ExitCode.PROBLEM


def _sum_up(terminal: Terminal, spec: SweepSpec, trials: Sequence[Trial], as_json: bool) -> bool:
    folders = {trial.run_id: spec.job.options.results_dir / trial.run_id for trial in trials if trial.is_done}
    runs = {
        run_id: RunSource(run_id, path, tuple(behaviors_in(path)))
        for run_id, path in folders.items()
        if behaviors_in(path)
    }
    groups = {label: [e.run_id for e in group if e.run_id in runs] for label, group in by_setting(trials).items()}
    selection, criteria = Selection(runs, groups), Criteria(groups=groups, by_final=True)
    tracks = read_tracks(selection, criteria, spec.job.watch_config) if runs else []
    if spec.by_success and any(SUCCESS in track.finals for track in tracks):
        criteria = replace(criteria, metric=SUCCESS)
    elif spec.by_success and tracks:
        terminal.say("No run has a success rate, as no episode ended in success. So they are ranked by reward.")
    comparison, metric = compare_tracks(tracks, criteria), criteria.metric or Metric.REWARD.label
    ranks, conclusion = rank(trials, comparison)
    if as_json:
        print_json(ranking=[asdict(each) for each in ranks], conclusion=conclusion, metric=metric)
    show_ranking(terminal, ranks, conclusion, metric)
    if not ranks or ranks[0].score is None:
        return False
    best, report = spec.folder / "best.yaml", spec.folder / "report.html"
    # A resumed sweep writes both again, and the user may have edited them since.
    set_aside([path for path in (best, report) if not may_replace(path)], spec.folder / OWN_FOLDER)
    config = hidden_config(applied(spec.written, ranks[0].settings))
    best.write_text(yaml.safe_dump(config, sort_keys=False), encoding="ascii")
    remember(best)
    write_report(report, selection, criteria, spec.job.watch_config)
    terminal.verbatim(f"Best config: {best}")
    terminal.verbatim(f"Report: {report}")
    return True

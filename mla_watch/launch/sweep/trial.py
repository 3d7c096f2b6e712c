"""One trial, as it runs on a Dask worker: an ordinary supervised `train`."""

import contextlib
import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import metadata
from pathlib import Path

from mla_watch.launch.install.trainer import Trainer, find_trainer
from mla_watch.launch.install.versions import NOT_INSTALLED, foreseen_failures, refuse_old_python, versions_of
from mla_watch.launch.job import Job
from mla_watch.launch.practice import python_for_practice
from mla_watch.launch.process.control_dir import ControlDir
from mla_watch.launch.process.signals import Stop, StopRequests
from mla_watch.launch.train.result import Result
from mla_watch.launch.train.supervisor import Supervisor
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.events import Event
from mla_watch.system.ports import free_ports
from mla_watch.verdict.snapshot import BehaviorSnapshot, RunSnapshot

from .archive import Archive, pack, unpack

BUILD_SUFFIXES = ("", ".exe", ".x86_64", ".x86", ".app")
# A trial whose sweep has been silent this long saves and stops.
ORPHANED_SECONDS = 60
ORPHANED = "the silence of its sweep"


@dataclass(frozen=True)
class TrialSpec:
    """With `ships`, the worker shares no disk with us: the run travels as an archive, there and back."""

    sweep: str
    job: Job
    trainer: str | None
    ships: bool
    archive: Archive = field(default_factory=dict)
    by_success: bool = False


@dataclass(frozen=True)
class TrialProgress:
    """Averaged over the run's behaviors. `share` is of the budget. `value` is what the sweep goes by."""

    step: int = 0
    share: float = 0
    value: float | None = None
    sketch: tuple[float, ...] = ()
    warnings: tuple[str, ...] = ()
    lesson: int | None = None
    reward: float | None = None
    success_rate: float | None = None
    gains_success: bool = False


@dataclass(frozen=True)
class TrialResult:
    ending: str
    why: str
    report: TrialProgress
    archive: Archive = field(default_factory=dict)


@dataclass
class _Desk:
    """What this worker's trials and one sweep have to say to each other."""

    heard_at: float = field(default_factory=time.monotonic)
    presses: int = 0
    prunes: Mapping[str, str] = field(default_factory=dict)
    reports: dict[str, TrialProgress] = field(default_factory=dict)


_desks: dict[str, _Desk] = {}


def exchange(sweep: str, presses: int, prunes: Mapping[str, str]) -> dict[str, TrialProgress]:
    """Called on every worker, poll after poll: takes the sweep's wishes, and returns its running trials."""
    desk = _desks.setdefault(sweep, _Desk())
    desk.heard_at, desk.presses, desk.prunes = time.monotonic(), presses, prunes
    return dict(desk.reports)


def what_is_missing(trainer_name: str | None, game: str | None, version: str) -> str | None:
    """Called on every worker before the sweep starts."""
    if (own := metadata.version("mla-watch")) != version:
        return f"It has mla-watch {own}, and this is {version}. Install the same on both."
    try:
        trainer = find_trainer(trainer_name)
        refuse_old_python(trainer)
        if game is None:
            python_for_practice(trainer)
    except MlaWatchError as error:
        return str(error)
    versions = versions_of(trainer)
    if failures := foreseen_failures(versions) or ([NOT_INSTALLED] if versions and "mlagents" not in versions else []):
        return f"{failures[0].cause} {failures[0].fix}"
    if game is not None and not any(os.path.exists(game + suffix) for suffix in BUILD_SUFFIXES):
        return f"The game {game} is not there, seen from {Path.cwd()}. Copy the build, or give a full path."
    return None


def run_trial(spec: TrialSpec) -> TrialResult:
    desk, run_id = _desks.setdefault(spec.sweep, _Desk()), spec.job.options.run_id
    desk.reports[run_id] = TrialProgress()
    scratch = Path(tempfile.mkdtemp(prefix="mla-watch-", dir=_worker_folder())) if spec.ships else None
    try:
        options = spec.job.options.plus(f"--results-dir={scratch}") if scratch else spec.job.options
        if "base_port" not in options.command.given:
            options = options.plus(f"--base-port={free_ports(options.copies)}")
        unpack(spec.archive, options.folder)
        # The folder is there if the trial was interrupted, or if its worker was lost and this is its second go.
        if options.folder.is_dir():
            options = options.plus("--resume")
        result = _supervise(
            replace(spec.job, options=options, ends_with_watcher=True),
            find_trainer(spec.trainer),
            desk,
            spec.by_success,
        )
        why = result.failure.cause + f" {result.failure.fix}" if result.failure else result.reason or ""
        return TrialResult(result.ending, why, desk.reports[run_id], pack(options.folder) if scratch else {})
    except MlaWatchError as error:
        return TrialResult("failed", str(error), TrialProgress())
    finally:
        desk.reports.pop(run_id, None)
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)


def _supervise(job: Job, trainer: Trainer, desk: _Desk, by_success: bool) -> Result:
    requests, run_id = StopRequests(), job.options.run_id

    def listen(event: Event) -> None:
        if isinstance(event, RunSnapshot):
            desk.reports[run_id] = progress_of(event.behaviors, by_success)
        if desk.presses or time.monotonic() - desk.heard_at > ORPHANED_SECONDS:
            requests.presses = desk.presses
            requests.request("the end of the sweep" if desk.presses else ORPHANED)
        elif run_id in desk.prunes:
            requests.condition = Stop(f"--prune ({desk.prunes[run_id]})")

    # After a hard kill, the last trainer of this run may still be saving.
    deadline = time.monotonic() + ORPHANED_SECONDS
    while ControlDir(job.options.folder).trainer_pid() and time.monotonic() < deadline and not desk.presses:
        time.sleep(0.5)
    return Supervisor(job, trainer, listen, requests).run()


def progress_of(statuses: Sequence[BehaviorSnapshot], by_success: bool) -> TrialProgress:
    gauges = [status.progress for status in statuses if status.progress]
    rates = [status.success for status in statuses if status.success]
    reward, rate = (statistics.fmean(gauge.now for gauge in each) if each else None for each in (gauges, rates))
    shown = rates if by_success else gauges
    return TrialProgress(
        sum(status.step for status in statuses),
        min((status.step / status.budget for status in statuses if status.budget), default=0),
        # A run has no rate until its first success.
        (rate or 0.0) if by_success and gauges else reward,
        shown[0].sketch if shown else (),
        tuple(alert.rule for status in statuses for alert in status.open_alerts if alert.is_warning),
        max((sum(lesson.number for lesson in status.lessons) for status in statuses if status.lessons), default=None),
        reward,
        rate,
        any(status.gains_success for status in statuses),
    )


def _worker_folder() -> str | None:
    from distributed import get_worker

    with contextlib.suppress(ValueError):
        return str(get_worker().local_directory)
    return None

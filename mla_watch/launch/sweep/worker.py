"""What a Dask worker runs: each trial as an ordinary supervised `train`, and the sweep's questions about them."""

import contextlib
import shutil
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from distributed import get_worker

from mla_watch.launch.install.trainer import find_trainer
from mla_watch.launch.plan import LaunchPlan
from mla_watch.launch.process.control_dir import ControlDir
from mla_watch.launch.process.signals import Stop, StopRequests
from mla_watch.launch.train.result import Result
from mla_watch.launch.train.supervisor import Supervisor
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.events import Event
from mla_watch.system.ports import free_ports
from mla_watch.verdict.snapshot import RunSnapshot

from .archive import Archive, pack, unpack
from .trial import TrialProgress, TrialResult, progress_of

# A trial whose sweep has been silent this long saves and stops.
ORPHANED_SECONDS = 60
ORPHANED = "the silence of its sweep"


@dataclass(frozen=True)
class TrialOrder:
    """What a worker is sent to run one trial."""

    # The token of the sweep, as a worker may serve several.
    sweep: str
    plan: LaunchPlan
    by_success: bool
    # What an earlier go left of the run. Where the plan does not run here, the run travels so, there and back.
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
    """Hands a worker the sweep's stop and prune requests, and returns its running trials' progress by run-id.

    The sweep calls it on every worker, at each poll.
    """
    desk = _desks.setdefault(sweep, _Desk())
    desk.heard_at = time.monotonic()
    desk.presses = presses
    desk.prunes = prunes
    return dict(desk.reports)


def run_trial(order: TrialOrder) -> TrialResult:
    """Trains one run to its end."""
    desk = _desks.setdefault(order.sweep, _Desk())
    run_id = order.plan.options.run_id
    desk.reports[run_id] = TrialProgress()
    scratch = None if order.plan.runs_here else Path(tempfile.mkdtemp(prefix="mla-watch-", dir=_worker_folder()))
    try:
        plan = _on_this_worker(order, scratch)
        result = _supervise(plan, desk, order.by_success)
        why = result.failure.cause + f" {result.failure.fix}" if result.failure else result.reason or ""
        return TrialResult(result.ending, why, desk.reports[run_id], pack(plan.options.folder) if scratch else {})
    except MlaWatchError as error:
        return TrialResult("failed", str(error), TrialProgress())
    finally:
        desk.reports.pop(run_id, None)
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)


def _on_this_worker(order: TrialOrder, scratch: Path | None) -> LaunchPlan:
    """The plan with a folder and ports that are free here. What was sent of the run is put in that folder."""
    options = order.plan.options
    if scratch:
        options = options.plus(f"--results-dir={scratch}")
    if "base_port" not in options.command.given:
        options = options.plus(f"--base-port={free_ports(options.copies)}")
    unpack(order.archive, options.folder)
    # The folder is there if the trial was interrupted, or if its worker was lost and this is its second go.
    if options.folder.is_dir():
        options = options.plus("--resume")
    return replace(order.plan, options=options)


def _supervise(plan: LaunchPlan, desk: _Desk, by_success: bool) -> Result:
    """Trains a trial's plan, while reporting its progress to `desk` and obeying the stops and prunes there."""
    trainer = find_trainer(plan.flags.trainer)
    requests = StopRequests()
    run_id = plan.options.run_id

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
    while ControlDir(plan.options.folder).trainer_pid() and time.monotonic() < deadline and not desk.presses:
        time.sleep(0.5)
    return Supervisor(plan, trainer, listen, requests).run()


def _worker_folder() -> str | None:
    with contextlib.suppress(ValueError):
        return str(get_worker().local_directory)
    return None

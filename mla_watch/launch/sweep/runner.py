"""Hands trials to the cluster, follows them, and brings their results back."""

import contextlib
import time
import uuid
from asyncio import CancelledError
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from distributed import Client, Future

from mla_watch.launch.dialogue import Dialogue
from mla_watch.launch.process.control_dir import ControlDir
from mla_watch.launch.process.signals import StopRequests
from mla_watch.model.errors import MlaWatchError
from mla_watch.system.debug_log import log_traceback

from .archive import pack, unpack
from .cluster import check_workers, connected
from .spec import SweepSpec
from .study import Study
from .trial import Trial, TrialResult
from .worker import ORPHANED, TrialOrder, exchange, run_trial

POLL_SECONDS = 0.5
# After a stop, a trial that no worker has taken up in this long is dropped.
UNCLAIMED_SECONDS = 10


@contextlib.contextmanager
def open_sweep(
    spec: SweepSpec, scheduler: str | None, jobs: int | None, requests: StopRequests, dialogue: Dialogue
) -> Iterator["Runner"]:
    """Claims the sweep's name, and gives its runner once the cluster is ready."""
    with ControlDir(spec.folder).claimed(spec.name), connected(scheduler, jobs or 1) as client:
        if not client.nthreads():
            dialogue.say("Waiting for a worker to join the cluster.")
        while not client.nthreads():
            time.sleep(1)
        check_workers(client, spec.plan)
        yield Runner(spec, Study(spec), client, jobs or len(client.nthreads()), requests)


class Runner:
    """Keeps `jobs` trials running until the study has no more, or a stop is requested."""

    def __init__(self, spec: SweepSpec, study: Study, client: Client, jobs: int, requests: StopRequests) -> None:
        self._spec = spec
        self._study = study
        self._client = client
        self._jobs = jobs
        self._requests = requests
        self._token = uuid.uuid4().hex
        # Each of these is by run-id.
        self._running: dict[str, Future] = {}
        self._heard_at: dict[str, float] = {}
        self._prunes: dict[str, str] = {}
        self._sent_files: dict[str, set[str]] = {}

    def run(self, show: Callable[[Sequence[Trial]], None]) -> list[Trial]:
        """Runs the sweep until it ends or is stopped, and returns all its trials.

        `show` gets copies of them whenever one may have changed.
        """
        while True:
            self._fill_free_places()
            trials = [replace(trial) for trial in self._study.trials.values()]
            show(trials)
            if not self._running:
                return trials
            time.sleep(POLL_SECONDS)
            self._exchange()
            for run_id, future in list(self._running.items()):
                is_unclaimed = self._requests.reason and time.monotonic() - self._heard_at[run_id] > UNCLAIMED_SECONDS
                if future.done():
                    self._collect(self._study.trials[run_id])
                elif is_unclaimed and not self._is_on_a_worker(future):
                    future.cancel()

    def _fill_free_places(self) -> None:
        while not self._requests.reason and len(self._running) < self._jobs:
            trial = self._study.next_trial()
            if not trial:
                return
            self._submit(trial)

    def _submit(self, trial: Trial) -> None:
        """Sends a trial to the cluster, or fails it at once if lint finds that its setting cannot work."""
        hopeless = [finding for finding in self._spec.new_findings(trial.setting) if finding.severity == "critical"]
        if hopeless:
            self._study.close(trial, TrialResult("failed", hopeless[0].message, trial.report), was_pruned=False)
            return
        slot = list(self._study.trials).index(trial.run_id)
        plan = self._spec.plan_of_run(trial.run_id, trial.setting, trial.seed, slot)
        archive = pack(plan.options.folder) if trial.state == "unfinished" and not plan.runs_here else {}
        order = TrialOrder(self._token, plan, self._spec.by_success, archive)
        trial.state = "running"
        self._sent_files[trial.run_id] = set(archive)
        self._heard_at[trial.run_id] = time.monotonic()
        self._running[trial.run_id] = self._client.submit(run_trial, order, key=f"trial-{uuid.uuid4().hex}")

    def _exchange(self) -> None:
        """Tells the workers of stops and prunes, and takes their trials' progress."""
        presses = max(self._requests.presses, bool(self._requests.reason))
        try:
            answers = self._client.run(exchange, self._token, presses, self._prunes, on_error="ignore")
        except (OSError, RuntimeError):
            raise MlaWatchError("The Dask scheduler is gone. Start it again, and go on with --resume.") from None
        reports = {run_id: report for answer in answers.values() for run_id, report in answer.items()}
        for run_id, report in reports.items():
            if run_id not in self._running:
                continue
            trial = self._study.trials[run_id]
            trial.report = report
            self._heard_at[run_id] = time.monotonic()
            reason = self._study.reason_to_prune(trial)
            if reason and self._spec.prunes:
                self._prunes.setdefault(run_id, reason)

    def _is_on_a_worker(self, future: Future) -> bool:
        return any(future.key in keys for keys in self._client.processing().values())

    def _collect(self, trial: Trial) -> None:
        """Takes the result and the files of a trial that has ended."""
        try:
            result: TrialResult = self._running[trial.run_id].result(timeout=600)
            unpack(result.archive, self._spec.results_dir / trial.run_id, self._sent_files[trial.run_id])
        except (Exception, CancelledError) as error:
            # One trial's trouble, even a run of lost workers, does not end the sweep.
            why = f"{error!r}.{log_traceback(trial.run_id)}"
            result = TrialResult("interrupted" if self._requests.reason else "failed", why, trial.report)
        del self._running[trial.run_id]
        self._study.close(trial, result, was_pruned=trial.run_id in self._prunes)
        if result.why == ORPHANED and not self._requests.reason:
            trial.state = "unfinished"

"""Hands trials to the cluster, follows them, and brings their results back."""

import time
import uuid
from asyncio import CancelledError
from collections.abc import Callable, Sequence
from dataclasses import replace

from distributed import Client, Future

from mla_watch.launch.process.signals import StopRequests
from mla_watch.model.errors import MlaWatchError
from mla_watch.sources.config.edits import applied
from mla_watch.system.debug_log import log_traceback

from .archive import pack, unpack
from .spec import SweepSpec
from .study import Study, Trial
from .trial import ORPHANED, TrialResult, TrialSpec, exchange, run_trial

POLL_SECONDS = 0.5
# After a stop, a trial that no worker has taken up in this long is dropped.
UNCLAIMED_SECONDS = 10


class Runner:
    """`show` gets every entry, whenever one may have changed."""

    def __init__(
        self,
        spec: SweepSpec,
        study: Study,
        client: Client,
        ships: bool,
        requests: StopRequests,
        show: Callable[[Sequence[Trial]], None],
    ) -> None:
        self._spec, self._study, self._client, self._ships = spec, study, client, ships
        self._requests, self._show = requests, show
        self._token = uuid.uuid4().hex
        self._running: dict[str, Future] = {}
        self._heard_at: dict[str, float] = {}
        self._prunes: dict[str, str] = {}
        self._sent: dict[str, set[str]] = {}

    def run(self, jobs: int) -> None:
        while True:
            while not self._requests.reason and len(self._running) < jobs and (trial := self._study.next_trial()):
                self._submit(trial)
            self._show([replace(trial) for trial in self._study.trials.values()])
            if not self._running:
                return
            time.sleep(POLL_SECONDS)
            self._exchange()
            for run_id, future in list(self._running.items()):
                is_unclaimed = self._requests.reason and time.monotonic() - self._heard_at[run_id] > UNCLAIMED_SECONDS
                if future.done():
                    self._collect(self._study.trials[run_id])
                elif is_unclaimed and not self._is_on_a_worker(future):
                    future.cancel()

    def _submit(self, trial: Trial) -> None:
        spec, was_begun = self._spec, trial.state == "unfinished"
        if hopeless := [problem for problem in spec.new_problems(trial.setting) if problem.severity == "critical"]:
            self._study.close(trial, TrialResult("failed", hopeless[0].message, trial.report), was_pruned=False)
            return
        sweep_options = spec.job.options
        options = sweep_options.without("run-id", "seed", "resume", "load", "force", "base-port")
        options = options.with_config(applied(options.written, trial.setting)).edited(
            "checkpoint_settings", resume=False, force=False
        )
        options = options.plus(f"--run-id={trial.run_id}", f"--seed={trial.seed}")
        if "base_port" in spec.job.command.given:
            slot = list(self._study.trials).index(trial.run_id)
            options = options.plus(f"--base-port={sweep_options.port + slot * options.copies}")
        # The worker may not have the config's file, so it always writes its own copy.
        options.is_derived = True
        archive = pack(options.folder) if self._ships and was_begun else {}
        self._sent[trial.run_id] = set(archive)
        trial_spec = TrialSpec(
            self._token,
            replace(spec.job, options=options),
            spec.trainer,
            self._ships,
            archive,
            spec.by_success,
        )
        trial.state, self._heard_at[trial.run_id] = "running", time.monotonic()
        self._running[trial.run_id] = self._client.submit(run_trial, trial_spec, key=f"trial-{uuid.uuid4().hex}")

    def _exchange(self) -> None:
        presses = max(self._requests.presses, bool(self._requests.reason))
        try:
            answers = self._client.run(exchange, self._token, presses, self._prunes, on_error="ignore")
        except (OSError, RuntimeError):
            raise MlaWatchError("The Dask scheduler is gone. Start it again, and go on with --resume.") from None
        for run_id, report in (pair for reports in answers.values() for pair in reports.items()):
            if run_id in self._running:
                trial = self._study.trials[run_id]
                trial.report, self._heard_at[run_id] = report, time.monotonic()
                if (reason := self._study.reason_to_prune(trial)) and self._spec.prunes:
                    self._prunes.setdefault(run_id, reason)

    def _is_on_a_worker(self, future: Future) -> bool:
        return any(future.key in keys for keys in self._client.processing().values())

    def _collect(self, trial: Trial) -> None:
        try:
            result: TrialResult = self._running[trial.run_id].result(timeout=600)
            unpack(result.archive, self._spec.job.options.results_dir / trial.run_id, self._sent[trial.run_id])
        except (Exception, CancelledError) as error:
            # One trial's trouble, even a run of lost workers, does not end the sweep.
            why = f"{error!r}.{log_traceback(trial.run_id)}"
            result = TrialResult("interrupted" if self._requests.reason else "failed", why, trial.report)
        del self._running[trial.run_id]
        self._study.close(trial, result, was_pruned=trial.run_id in self._prunes)
        if result.why == ORPHANED and not self._requests.reason:
            trial.state = "unfinished"

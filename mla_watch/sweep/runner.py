"""Hands trials to the cluster, follows them, and brings their results back."""

import time
import uuid
from asyncio import CancelledError
from collections.abc import Callable, Sequence
from dataclasses import replace

from distributed import Client, Future

from mla_watch.errors import MlaWatchError
from mla_watch.training.process.signals import StopRequests

from .archive import pack, unpack
from .space import applied
from .spec import Request
from .study import Entry, Study
from .trial import ORPHANED, Order, Outcome, exchange, run_trial

POLL_SECONDS = 0.5
# After a stop, a trial that no worker has taken up in this long is dropped.
UNCLAIMED_SECONDS = 10


class Runner:
    """`show` gets every entry, whenever one may have changed."""

    def __init__(
        self,
        request: Request,
        study: Study,
        client: Client,
        ships: bool,
        requests: StopRequests,
        show: Callable[[Sequence[Entry]], None],
    ) -> None:
        self._request, self._study, self._client, self._ships = request, study, client, ships
        self._requests, self._show = requests, show
        self._token = uuid.uuid4().hex
        self._running: dict[str, Future] = {}
        self._heard_at: dict[str, float] = {}
        self._prunes: dict[str, str] = {}
        self._sent: dict[str, set[str]] = {}

    def run(self, jobs: int) -> None:
        while True:
            while not self._requests.reason and len(self._running) < jobs and (entry := self._study.next_entry()):
                self._submit(entry)
            self._show([replace(entry) for entry in self._study.entries.values()])
            if not self._running:
                return
            time.sleep(POLL_SECONDS)
            self._exchange()
            for run_id, future in list(self._running.items()):
                is_unclaimed = self._requests.reason and time.monotonic() - self._heard_at[run_id] > UNCLAIMED_SECONDS
                if future.done():
                    self._collect(self._study.entries[run_id])
                elif is_unclaimed and not self._is_on_a_worker(future):
                    future.cancel()

    def _submit(self, entry: Entry) -> None:
        request, was_begun = self._request, entry.state == "unfinished"
        if hopeless := [problem for problem in request.new_problems(entry.setting) if problem.severity == "critical"]:
            self._study.close(entry, Outcome("failed", hopeless[0].message, entry.report), was_pruned=False)
            return
        sweep_plan = request.draft.plan
        plan = sweep_plan.without("run-id", "seed", "resume", "load", "force", "base-port")
        plan = plan.with_config(applied(plan.written, entry.setting)).edited(
            "checkpoint_settings", resume=False, force=False
        )
        plan = plan.plus(f"--run-id={entry.run_id}", f"--seed={entry.seed}")
        if "base_port" in request.draft.typed.command.given:
            slot = list(self._study.entries).index(entry.run_id)
            plan = plan.plus(f"--base-port={sweep_plan.port + slot * plan.copies}")
        # The worker may not have the config's file, so it always writes its own copy.
        plan.is_derived = True
        parcel = pack(plan.folder) if self._ships and was_begun else {}
        self._sent[entry.run_id] = set(parcel)
        order = Order(
            self._token,
            replace(request.draft, plan=plan),
            request.trainer,
            request.conditions,
            request.restarts,
            self._ships,
            parcel,
        )
        entry.state, self._heard_at[entry.run_id] = "running", time.monotonic()
        self._running[entry.run_id] = self._client.submit(run_trial, order, key=f"trial-{uuid.uuid4().hex}")

    def _exchange(self) -> None:
        presses = max(self._requests.presses, bool(self._requests.reason))
        try:
            answers = self._client.run(exchange, self._token, presses, self._prunes, on_error="ignore")
        except (OSError, RuntimeError):
            raise MlaWatchError("The Dask scheduler is gone. Start it again, and go on with --resume.") from None
        for run_id, report in (pair for reports in answers.values() for pair in reports.items()):
            if run_id in self._running:
                entry = self._study.entries[run_id]
                entry.report, self._heard_at[run_id] = report, time.monotonic()
                if (reason := self._study.reason_to_prune(entry)) and self._request.prunes:
                    self._prunes.setdefault(run_id, reason)

    def _is_on_a_worker(self, future: Future) -> bool:
        return any(future.key in keys for keys in self._client.processing().values())

    def _collect(self, entry: Entry) -> None:
        try:
            outcome: Outcome = self._running[entry.run_id].result(timeout=600)
            unpack(outcome.parcel, self._request.draft.plan.results_dir / entry.run_id, self._sent[entry.run_id])
        except (Exception, CancelledError) as error:
            # One trial's trouble, even a run of lost workers, does not end the sweep.
            outcome = Outcome("interrupted" if self._requests.reason else "failed", repr(error), entry.report)
        del self._running[entry.run_id]
        self._study.close(entry, outcome, was_pruned=entry.run_id in self._prunes)
        if outcome.why == ORPHANED and not self._requests.reason:
            entry.state = "unfinished"

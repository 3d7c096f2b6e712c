"""The Optuna study: which run comes next, which is far behind, and what has been done. One trial is one run."""

import json
import math
import os
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import TrialState

from mla_watch.diagnosis.context import FAIR_SHARE
from mla_watch.diagnosis.curves import noise
from mla_watch.errors import MlaWatchError
from mla_watch.files import read_json, write_json
from mla_watch.settings.launch_record import OWN_FOLDER
from mla_watch.training.run_folder import set_aside

from .space import Axis, Setting, corners
from .spec import Request
from .trial import Outcome, Report

FORMAT = 1
# Progress is reported to the pruner in twentieths of the budget.
STAGES = 20
BROKEN = ("non-finite", "no-updates", "no-episodes", "entropy-collapse", "reward-collapse", "elo-falling")
# A run is far behind with under this share of the gain that the leader had at the same stage.
FAR_BEHIND = 0.5


@dataclass
class Entry:
    """One run of the sweep. `state` is waiting, running, finished, stopped, pruned, failed, interrupted,
    or unfinished when an earlier sweep began it.
    """

    run_id: str
    setting_number: int
    setting: Setting
    seed: int
    state: str = "waiting"
    why: str = ""
    report: Report = Report()  # noqa: RUF009

    @property
    def is_done(self) -> bool:
        return self.state in ("finished", "stopped", "pruned")


class _NoLock:
    """The sweep holds its own lock, and Optuna's would outlive a hard kill."""

    def acquire(self) -> bool:
        return True

    def release(self) -> None:
        pass


class Study:
    def __init__(self, request: Request) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._request = request
        self._distributions = {axis.key: _distribution(axis) for axis in request.axes}
        self._open: dict[str, optuna.Trial] = {}
        self._stages: dict[str, int] = {}
        self.entries: dict[str, Entry] = {}
        storage = JournalStorage(JournalFileBackend(str(_ready_storage(request)), _NoLock()))  # type: ignore[arg-type]
        pruner = optuna.pruners.MedianPruner(
            n_startup_trials=1, n_warmup_steps=round(FAIR_SHARE["budget_share"] * STAGES)
        )
        self._study = optuna.create_study(
            storage=storage, study_name="sweep", direction="maximize", pruner=pruner, load_if_exists=True
        )
        # A resumed search must not draw its first settings again.
        seed = request.seeds[0] + len(self._study.trials)
        self._study.sampler = optuna.samplers.TPESampler(n_startup_trials=5 * request.seed_count, seed=seed)
        for number, setting in enumerate([] if request.trials else corners(request.axes), 1):
            self._add_setting(number, setting)
        for trial in self._study.trials:
            self._recall(trial)
        begun = {run_id for run_id, entry in self.entries.items() if entry.state != "waiting"}
        if foreign := [path.name for path in request.taken_folders() if path.name not in begun]:
            raise MlaWatchError(f"Run {foreign[0]!r} exists and is not of this sweep. Rename it, and try again.")
        for run_id in sorted(begun):
            request.refuse_if_edited(run_id, self.entries[run_id].setting)

    def next_entry(self) -> Entry | None:
        """In a grid, every setting gets its first seed before any gets a second."""
        if waiting := [entry for entry in self.entries.values() if entry.state in ("waiting", "unfinished")]:
            entry = min(waiting, key=lambda entry: (entry.state == "waiting", entry.seed, entry.setting_number))
            self._study.enqueue_trial(dict(entry.setting))
            trial = self._study.ask(self._distributions)
        elif (count := len({entry.setting_number for entry in self.entries.values()})) < self._request.setting_count:
            trial = self._study.ask(self._distributions)
            entry = self._add_setting(count + 1, self._as_typed(trial.params))
        else:
            return None
        trial.set_user_attr("run", {"setting": entry.setting_number, "seed": entry.seed})
        self._open[entry.run_id] = trial
        return entry

    def reason_to_prune(self, entry: Entry) -> str | None:
        """Also tells the study how the run is doing."""
        trial, report = self._open[entry.run_id], entry.report
        if report.value is not None and (stage := int(report.share * STAGES)) > self._stages.get(entry.run_id, 0):
            self._stages[entry.run_id] = stage
            trial.report(report.value, stage)
        if broken := [rule for rule in report.warnings if rule in BROKEN]:
            return broken[0]
        # A slow starter gets its fair share first. Near the end there is nothing left to save.
        if not FAIR_SHARE["budget_share"] <= report.share < 0.9:
            return None
        if "reward-flat" in report.warnings:
            return "reward-flat"
        # Rewards of different lessons do not compare.
        return "far behind" if report.lesson is None and self._is_far_behind(entry) and trial.should_prune() else None

    def close(self, entry: Entry, outcome: Outcome, was_pruned: bool) -> None:
        entry.state = "pruned" if was_pruned and outcome.ending == "stopped" else outcome.ending
        entry.why, entry.report = outcome.why, outcome.report
        trial = self._open.pop(entry.run_id)
        trial.set_user_attr("result", {"state": entry.state, "why": entry.why, "report": asdict(entry.report)})
        if entry.is_done and entry.state != "pruned" and entry.report.value is not None:
            self._study.tell(trial, entry.report.value)
        else:
            self._study.tell(trial, state=TrialState.PRUNED if entry.state == "pruned" else TrialState.FAIL)

    def _leader(self, entry: Entry) -> tuple[float, float] | None:
        """The opening and the current value of the best other run at this stage, if it is ahead."""
        stage, own = self._stages.get(entry.run_id, 0), self._open[entry.run_id].number
        curves = [trial.intermediate_values for trial in self._study.get_trials(deepcopy=False) if trial.number != own]
        reached = [
            (curve[max(at for at in curve if at <= stage)], curve[min(curve)])
            for curve in curves
            if curve and min(curve) <= stage
        ]
        now, start = max(reached, default=(-math.inf, 0))
        return (start, now) if entry.report.value is not None and now > entry.report.value else None

    def _is_far_behind(self, entry: Entry) -> bool:
        if not (leader := self._leader(entry)) or entry.report.value is None:
            return False
        start, now = leader
        # The leader's gain must be a real one, or half of it is only noise.
        is_real = now - start > 6 * noise(np.array(entry.report.sketch))
        return is_real and entry.report.value < start + FAR_BEHIND * (now - start)

    def _as_typed(self, drawn: Setting) -> Setting:
        return {axis.key: axis.rounded(drawn[axis.key]) for axis in self._request.axes}

    def _add_setting(self, number: int, setting: Setting) -> Entry:
        run_ids = {self._request.run_id(number, seed): seed for seed in self._request.seeds}
        for run_id, seed in run_ids.items():
            self.entries.setdefault(run_id, Entry(run_id, number, setting, seed))
        return self.entries[next(iter(run_ids))]

    def _recall(self, trial: optuna.trial.FrozenTrial) -> None:
        if trial.state in (TrialState.RUNNING, TrialState.WAITING):
            running = trial if trial.state is TrialState.RUNNING else self._study.ask()
            self._study.tell(running.number, state=TrialState.FAIL)
        if run := trial.user_attrs.get("run"):
            self._add_setting(run["setting"], self._as_typed(trial.params))
            result = trial.user_attrs.get("result", {})
            if entry := self.entries.get(self._request.run_id(run["setting"], run["seed"])):
                entry.state, entry.why = result.get("state", ""), result.get("why", "")
                entry.report = Report(**result.get("report", {}))
                entry.state = entry.state if entry.is_done else "unfinished"


def _ready_storage(request: Request) -> Path:
    """The study's file: new, or checked to be of this same sweep."""
    path, note = request.folder / "study.log", request.folder / "sweep.json"
    asked = json.loads(json.dumps({"format": FORMAT, "axes": [asdict(axis) for axis in request.axes]}))
    request.folder.mkdir(parents=True, exist_ok=True)
    if not request.draft.plan.resume:
        results = [request.folder / name for name in ("best.yaml", "report.html")]
        set_aside([path, *results, *request.taken_folders()], request.folder / OWN_FOLDER)
    elif (stored := read_json(note)) and stored.get("axes") != asked["axes"]:
        raise MlaWatchError(
            f"Sweep {request.name!r} was started with other --set flags; {note} has them. "
            "Give the same, or a new --run-id."
        )
    elif path.exists():
        # A hard kill may have torn the last line.
        os.truncate(path, path.read_bytes().rfind(b"\n") + 1)
    write_json(note, asked)
    return path


def _distribution(axis: Axis) -> BaseDistribution:
    if not axis.scale:
        return CategoricalDistribution(axis.values)
    low, high = axis.values
    # From 0 to 1 is a range of fractions, however it was written.
    are_whole = isinstance(low, int) and isinstance(high, int) and high - low > 1
    return (IntDistribution if are_whole else FloatDistribution)(low, high, log=axis.scale == "log")

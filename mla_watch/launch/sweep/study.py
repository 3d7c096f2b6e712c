"""The Optuna study: which run comes next, which is far behind, and what has been done. One trial is one run."""

import math
import os
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import TrialState

from mla_watch.launch.train.run_folder import set_aside
from mla_watch.measures.curves import noise
from mla_watch.model.errors import MlaWatchError
from mla_watch.rules.catalog import traits_of
from mla_watch.rules.context import FAIR_SHARE
from mla_watch.runs.records.launch import OWN_FOLDER
from mla_watch.system.stored import refuse_later_format

from .space import Axis, Setting, corners
from .spec import SweepSpec
from .storage import note_of, read_note, write_note
from .trial import TrialProgress, TrialResult

# Progress is reported to the pruner in twentieths of the budget.
STAGES = 20
# A run is far behind with under this share of the gain that the leader had at the same stage.
FAR_BEHIND = 0.5


@dataclass
class Trial:
    """One run of the sweep. `state` is waiting, running, finished, stopped, pruned, failed, interrupted,
    or unfinished when an earlier sweep began it.
    """

    run_id: str
    setting_number: int
    setting: Setting
    seed: int
    state: str = "waiting"
    why: str = ""
    report: TrialProgress = TrialProgress()  # noqa: RUF009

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
    def __init__(self, spec: SweepSpec) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._spec = spec
        self._distributions = {axis.key: _distribution(axis) for axis in spec.axes}
        self._open: dict[str, optuna.Trial] = {}
        self._stages: dict[str, int] = {}
        self.trials: dict[str, Trial] = {}
        storage = JournalStorage(JournalFileBackend(str(_ready_storage(spec)), _NoLock()))  # type: ignore[arg-type]
        pruner = optuna.pruners.MedianPruner(
            n_startup_trials=1, n_warmup_steps=round(FAIR_SHARE["budget_share"] * STAGES)
        )
        self._study = optuna.create_study(
            storage=storage, study_name="sweep", direction="maximize", pruner=pruner, load_if_exists=True
        )
        # A resumed search must not draw its first settings again.
        seed = spec.seeds[0] + len(self._study.trials)
        self._study.sampler = optuna.samplers.TPESampler(n_startup_trials=5 * spec.seed_count, seed=seed)
        for number, setting in enumerate([] if spec.trials else corners(spec.axes), 1):
            self._add_setting(number, setting)
        for optuna_trial in self._study.trials:
            self._recall(optuna_trial)
        begun = {run_id for run_id, trial in self.trials.items() if trial.state != "waiting"}
        if foreign := [path.name for path in spec.taken_folders() if path.name not in begun]:
            raise MlaWatchError(f"Run {foreign[0]!r} exists and is not of this sweep. Rename it, and try again.")
        for run_id in sorted(begun):
            spec.refuse_if_edited(run_id, self.trials[run_id].setting)

    def next_trial(self) -> Trial | None:
        """In a grid, every setting gets its first seed before any gets a second."""
        if waiting := [trial for trial in self.trials.values() if trial.state in ("waiting", "unfinished")]:
            trial = min(waiting, key=lambda trial: (trial.state == "waiting", trial.seed, trial.setting_number))
            self._study.enqueue_trial(dict(trial.setting))
            optuna_trial = self._study.ask(self._distributions)
        elif (count := len({trial.setting_number for trial in self.trials.values()})) < self._spec.setting_count:
            optuna_trial = self._study.ask(self._distributions)
            trial = self._add_setting(count + 1, self._as_typed(optuna_trial.params))
        else:
            return None
        optuna_trial.set_user_attr("run", {"setting": trial.setting_number, "seed": trial.seed})
        self._open[trial.run_id] = optuna_trial
        return trial

    def reason_to_prune(self, trial: Trial) -> str | None:
        """Also tells the study how the run is doing."""
        optuna_trial, report = self._open[trial.run_id], trial.report
        if report.value is not None and (stage := int(report.share * STAGES)) > self._stages.get(trial.run_id, 0):
            self._stages[trial.run_id] = stage
            optuna_trial.report(report.value, stage)
        if broken := [rule for rule in report.warnings if traits_of(rule).prunes == "at once"]:
            return broken[0]
        # A slow starter gets its fair share first. Near the end there is nothing left to save.
        if not FAIR_SHARE["budget_share"] <= report.share < 0.9 or report.gains_success:
            return None
        if slow := [rule for rule in report.warnings if traits_of(rule).prunes]:
            return slow[0]
        # Rewards of different lessons do not compare.
        return (
            "far behind"
            if report.lesson is None and self._is_far_behind(trial) and optuna_trial.should_prune()
            else None
        )

    def close(self, trial: Trial, result: TrialResult, was_pruned: bool) -> None:
        trial.state = "pruned" if was_pruned and result.ending == "stopped" else result.ending
        trial.why, trial.report = result.why, result.report
        optuna_trial = self._open.pop(trial.run_id)
        optuna_trial.set_user_attr("result", {"state": trial.state, "why": trial.why, "report": asdict(trial.report)})
        if trial.is_done and trial.state != "pruned" and trial.report.value is not None:
            self._study.tell(optuna_trial, trial.report.value)
        else:
            self._study.tell(optuna_trial, state=TrialState.PRUNED if trial.state == "pruned" else TrialState.FAIL)

    def _leader(self, trial: Trial) -> tuple[float, float] | None:
        """The opening and the current value of the best other run at this stage, if it is ahead."""
        stage, own = self._stages.get(trial.run_id, 0), self._open[trial.run_id].number
        curves = [
            optuna_trial.intermediate_values
            for optuna_trial in self._study.get_trials(deepcopy=False)
            if optuna_trial.number != own
        ]
        reached = [
            (curve[max(at for at in curve if at <= stage)], curve[min(curve)])
            for curve in curves
            if curve and min(curve) <= stage
        ]
        now, start = max(reached, default=(-math.inf, 0))
        return (start, now) if trial.report.value is not None and now > trial.report.value else None

    def _is_far_behind(self, trial: Trial) -> bool:
        if not (leader := self._leader(trial)) or trial.report.value is None:
            return False
        start, now = leader
        # The leader's gain must be a real one, or half of it is only noise.
        is_real = now - start > 6 * noise(np.array(trial.report.sketch))
        return is_real and trial.report.value < start + FAR_BEHIND * (now - start)

    def _as_typed(self, drawn: Setting) -> Setting:
        return {axis.key: axis.rounded(drawn[axis.key]) for axis in self._spec.axes}

    def _add_setting(self, number: int, setting: Setting) -> Trial:
        run_ids = {self._spec.run_id(number, seed): seed for seed in self._spec.seeds}
        for run_id, seed in run_ids.items():
            self.trials.setdefault(run_id, Trial(run_id, number, setting, seed))
        return self.trials[next(iter(run_ids))]

    def _recall(self, optuna_trial: optuna.trial.FrozenTrial) -> None:
        if optuna_trial.state in (TrialState.RUNNING, TrialState.WAITING):
            running = optuna_trial if optuna_trial.state is TrialState.RUNNING else self._study.ask()
            self._study.tell(running.number, state=TrialState.FAIL)
        if run := optuna_trial.user_attrs.get("run"):
            self._add_setting(run["setting"], self._as_typed(optuna_trial.params))
            result = optuna_trial.user_attrs.get("result", {})
            if trial := self.trials.get(self._spec.run_id(run["setting"], run["seed"])):
                trial.state, trial.why = result.get("state", ""), result.get("why", "")
                stored = result.get("report", {})
                trial.report = TrialProgress(**{"reward": stored.get("value"), **stored})
                trial.state = trial.state if trial.is_done else "unfinished"


def _ready_storage(spec: SweepSpec) -> Path:
    """The study's file: new, or checked to be of this same sweep."""
    path, note = spec.folder / "study.log", spec.folder / "sweep.json"
    refuse_later_format(note)
    asked = note_of(spec.axes, spec.by_success)
    spec.folder.mkdir(parents=True, exist_ok=True)
    if not spec.job.options.resume:
        results = [spec.folder / name for name in ("best.yaml", "report.html")]
        set_aside([path, *results, *spec.taken_folders()], spec.folder / OWN_FOLDER)
    elif (stored := read_note(note)) and stored != asked:
        flags = "other --set flags" if stored.axes != asked.axes else "another --metric"
        raise MlaWatchError(
            f"Sweep {spec.name!r} was started with {flags}; {note} has the settings. Give the same, or a new --run-id."
        )
    elif path.exists():
        # A hard kill may have torn the last line.
        os.truncate(path, path.read_bytes().rfind(b"\n") + 1)
    write_note(note, asked)
    return path


def _distribution(axis: Axis) -> BaseDistribution:
    if not axis.scale:
        return CategoricalDistribution(axis.values)
    low, high = axis.values
    # From 0 to 1 is a range of fractions, however it was written.
    are_whole = isinstance(low, int) and isinstance(high, int) and high - low > 1
    return (IntDistribution if are_whole else FloatDistribution)(low, high, log=axis.scale == "log")

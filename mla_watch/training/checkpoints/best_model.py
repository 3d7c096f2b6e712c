"""Keeps the best checkpoint of a behavior, which the trainer would rotate away."""

import math
import shutil
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import NormalDist

from mla_watch.diagnosis.behavior_curves import BehaviorCurves
from mla_watch.diagnosis.curves import level
from mla_watch.diagnosis.progress import Scatter
from mla_watch.diagnosis.rules import traits_of
from mla_watch.files import children, modified, remove_known
from mla_watch.logs.metrics import Metric
from mla_watch.training.run_folder import set_aside
from mla_watch.watching.follow import BehaviorWatch

from .best_note import NOTE_FILE, BestNote, read_note, write_note
from .files import LATEST, Checkpoint, is_whole, is_whole_model, value_at
from .ownership import own_checkpoints, run_began

FOLDER = "best"
SPARE_COPIES = 4
LEAST_SUMMARIES_A_SIDE, MOST_SUMMARIES_A_SIDE = 2, 25
# How often luck alone may let the best checkpoint beat the final one.
FALSE_WIN_CHANCE = 0.005


@dataclass(frozen=True)
class Merit:
    """`lesson` is the sum over all curricula. `score` is the level of `metric` around the step."""

    step: int
    lesson: int
    metric: str
    score: float

    def beats(self, other: "Merit", margin: float = 0) -> bool:
        return (self.lesson, self.score) > (other.lesson, other.score + margin)


@dataclass(frozen=True)
class BestModel:
    behavior: str
    model: Path
    merit: Merit
    # The run's last checkpoint, where the best is clearly better.
    beaten_final: Merit | None


class BestKeeper:
    """A checkpoint is copied as soon as it is whole, and judged once the summaries after it have come."""

    def __init__(self, watch: BehaviorWatch, own_folder: Path) -> None:
        self._watch, self._own_folder = watch, own_folder
        self._home = own_folder / FOLDER / watch.source.name
        self._waiting_room = own_folder / "candidates" / watch.source.name
        self._previous = self._waiting_room / "previous"
        self._seen: set[tuple[int, float]] = set()
        self._listed_at: float | None = None
        self._latest: Merit | None = None

    def poll(self, has_ended: bool = False) -> None:
        if self._previous.is_dir() and not self._home.exists():
            # We were killed between the two renames of a swap.
            self._previous.rename(self._home)
        self._copy_new_checkpoints(has_ended)
        curves = self._watch.curves
        for step in sorted(int(path.name) for path in children(self._waiting_room) if path.name.isdecimal()):
            if has_ended or len(curves.curve(curves.progress_metric).since(step + 1)) > _summaries_a_side(curves):
                self._judge(step)
        if has_ended:
            for folder in (self._waiting_room, self._waiting_room.parent):
                remove_known(folder, ())

    def result(self) -> BestModel | None:
        if not (best := self._stored_merit()):
            return None
        curves, final = self._watch.curves, self._latest
        margin = max(_lucky_lead(curves, len(self._seen)), 0.02 * abs(best.score))
        is_comparable = final and final.metric == best.metric and _scores_show_skill(curves)
        beaten = final if final and is_comparable and best.beats(final, margin) else None
        return BestModel(self._watch.source.name, self._home / f"{self._watch.source.name}.onnx", best, beaten)

    def _copy_new_checkpoints(self, has_ended: bool) -> None:
        # Writing a checkpoint adds files, so an unchanged folder has nothing new, unless one was half written.
        if (changed := modified(self._watch.source.folder)) == self._listed_at and not has_ended:
            return
        is_settled = time.time() - changed > 2
        for checkpoint in own_checkpoints(self._watch):
            if (version := (checkpoint.step, modified(checkpoint.weights))) not in self._seen:
                if self._copy(checkpoint):
                    self._seen.add(version)
                elif time.time() - version[1] < 600:
                    is_settled = False
        self._listed_at = changed if is_settled else None

    def _copy(self, checkpoint: Checkpoint) -> bool:
        """The copies are checked, not the originals, which the trainer may still be writing."""
        needed = 2 * checkpoint.weights.stat().st_size if checkpoint.weights.exists() else 0
        # The last of the disk is the trainer's.
        if not checkpoint.model.exists() or shutil.disk_usage(self._watch.source.folder).free < SPARE_COPIES * needed:
            return False
        partial, name = self._waiting_room / "draft", f"{self._watch.source.name}.onnx"
        partial.mkdir(parents=True, exist_ok=True)
        try:
            shutil.copyfile(checkpoint.weights, partial / LATEST)
            shutil.copyfile(checkpoint.model, partial / name)
            if not (is_whole(partial / LATEST) and is_whole_model(partial / name)):
                return False
            self._discard(self._waiting_room / str(checkpoint.step))
            partial.rename(self._waiting_room / str(checkpoint.step))
        except FileNotFoundError:
            return False
        finally:
            # On a full disk, half a copy would take the trainer's last space.
            self._discard(partial)
        return True

    def _judge(self, step: int) -> None:
        candidate, monitor = self._waiting_room / str(step), self._watch.monitor
        merit, best = merit_at(monitor.curves, step), self._stored_merit()
        is_broken = any(
            traits_of(alert.rule).spoils_model and alert.fired_step <= step + 64 for alert in monitor.open_alerts
        )
        self._latest = merit or self._latest
        if merit and not is_broken and not (best and _stays_best(monitor.curves, best, merit)):
            write_note(candidate, BestNote(**asdict(merit), time=time.time()))
            self._discard(self._previous)
            self._home.parent.mkdir(exist_ok=True)
            if best and best.metric == merit.metric:
                self._home.rename(self._previous)
            else:
                # Nothing shows that the new one is better.
                set_aside([self._home], self._own_folder)
            candidate.rename(self._home)
            self._discard(self._previous)
        self._discard(candidate)

    def _discard(self, folder: Path) -> None:
        """Our copies go. Whatever the user has put beside them is kept."""
        if not remove_known(folder, (LATEST, NOTE_FILE, f"{self._watch.source.name}.onnx")):
            set_aside([folder], self._own_folder)

    def _stored_merit(self) -> Merit | None:
        """None too for the best of an earlier run, which the bare trainer's --force leaves in place."""
        if not (note := read_note(self._home)):
            return None
        merit = Merit(note.step, note.lesson, note.metric, note.score)
        if (judged_at := note.time) is not None:
            return merit if judged_at >= run_began(self._watch) else None
        return merit if _fits_log(self._watch.curves, merit) else None


def _scores_show_skill(curves: BehaviorCurves) -> bool:
    """Against a rival that learns too, or where ELO has only wandered, the newest model has simply trained most."""
    return not curves.has_rival and (curves.progress_metric is not Metric.ELO or curves.progress.ever_improved)


def _stays_best(curves: BehaviorCurves, best: Merit, candidate: Merit) -> bool:
    return best.metric == candidate.metric and _scores_show_skill(curves) and best.beats(candidate)


def _lucky_lead(curves: BehaviorCurves, checkpoints_seen: int) -> float:
    """How far the luckiest of all checkpoints may lead the last one, which has summaries on one side only."""
    values, side = curves.curve(curves.progress_metric).values, _summaries_a_side(curves)
    # Earlier launches had checkpoints too.
    tries = max(1, checkpoints_seen, curves.step / (curves.settings.number("checkpoint_interval") or math.inf))
    scatter = Scatter(values, 0, overlapping=False)
    error = math.hypot(scatter.error(2 * side), scatter.error(side))
    return -NormalDist().inv_cdf(FALSE_WIN_CHANCE / tries) * error


def _fits_log(curves: BehaviorCurves, merit: Merit) -> bool:
    """For a note with no time: whether the summaries around its step could have given its score."""
    curve = curves.curve(curves.progress_metric)
    middle = int(curve.steps.searchsorted(merit.step))
    nearby = curve.values[max(0, middle - MOST_SUMMARIES_A_SIDE) : middle + MOST_SUMMARIES_A_SIDE + 1]
    slack = 1e-6 * abs(merit.score)
    return bool(len(nearby) and nearby.min() - slack <= merit.score <= nearby.max() + slack)


def merit_at(curves: BehaviorCurves, step: int) -> Merit | None:
    """None if no episode ended near the step, in its lesson."""
    curve, side = curves.curve(curves.progress_metric), _summaries_a_side(curves)
    middle = int(curve.steps.searchsorted(step + (curves.settings.number("summary_freq") or 0) / 2, side="right"))
    nearby = slice(max(0, middle - side), middle + side)
    lesson = _lesson_at(curves, step)
    in_lesson = [_lesson_at(curves, int(at)) == lesson for at in curve.steps[nearby]]
    values = curve.values[nearby][in_lesson] if in_lesson else curve.values[:0]
    return Merit(step, lesson, curves.progress_metric.label, level(values)) if len(values) and middle else None


def _lesson_at(curves: BehaviorCurves, step: int) -> int:
    return sum(round(value_at(curves, curriculum.curve, step) or 0) for curriculum in curves.curricula)


def _summaries_a_side(curves: BehaviorCurves) -> int:
    """Half way to the next checkpoint, within a twentieth of the run. Fixed for a run, so that scores compare."""
    span = min((curves.settings.number("checkpoint_interval") or 0) / 2, (curves.settings.max_steps or math.inf) / 20)
    summaries = span / (curves.settings.number("summary_freq") or math.inf)
    return int(min(max(summaries, LEAST_SUMMARIES_A_SIDE), MOST_SUMMARIES_A_SIDE))

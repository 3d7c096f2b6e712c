"""Keeps the best checkpoint of a behavior, which the trainer would rotate away."""

import shutil
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from mla_watch.launch.train.run_folder import set_aside
from mla_watch.runs.follow import BehaviorWatch
from mla_watch.runs.models.best import best_among, best_home, kept_best
from mla_watch.runs.models.best_record import RECORD_FILE, BestRecord, write_best_record
from mla_watch.runs.models.files import LATEST, Checkpoint, is_whole
from mla_watch.runs.models.merit import Merit, clearly_beats, merit_at, stays_best, summaries_a_side
from mla_watch.runs.models.onnx_file import whole_model
from mla_watch.runs.models.ownership import own_checkpoints
from mla_watch.system.files import children, modified, remove_known

# A checkpoint is copied only if the disk has room for this many copies.
SPARE_COPIES = 4
# File times may be this coarse, so a folder that changed more recently may change again unseen.
SETTLE_SECONDS = 2
# A checkpoint that is not whole after this long will never be.
WRITING_SECONDS = 600


@dataclass(frozen=True)
class BestModel:
    """The best model that a behavior has had, and where its copy is."""

    behavior: str
    model: Path
    merit: Merit
    # The run's last checkpoint, where the best is clearly better.
    beaten_final: Merit | None


class BestKeeper:
    """Keeps a copy of one behavior's best checkpoint while it trains.

    A checkpoint is copied as soon as it is whole, and judged once the summaries after it have come.
    """

    def __init__(self, watch: BehaviorWatch, own_folder: Path) -> None:
        self._watch = watch
        self._own_folder = own_folder
        self._model_name = f"{watch.source.name}.onnx"
        self._home = best_home(watch)
        self._waiting_room = own_folder / "candidates" / watch.source.name
        self._previous = self._waiting_room / "previous"
        # The step and file time of each checkpoint that has been copied.
        self._seen: set[tuple[int, float]] = set()
        self._listed_at: float | None = None
        self._latest: Merit | None = None

    def poll(self, has_ended: bool = False) -> None:
        """Copies new checkpoints, and judges those that are due. Once training `has_ended`, all are."""
        if self._previous.is_dir() and not self._home.exists():
            # We were killed between the two renames of a swap.
            self._previous.rename(self._home)
        self._copy_new_checkpoints(has_ended)
        for step in sorted(int(path.name) for path in children(self._waiting_room) if path.name.isdecimal()):
            if has_ended or self._has_enough_summaries_after(step):
                self._judge(step)
        if has_ended:
            for folder in (self._waiting_room, self._waiting_room.parent):
                remove_known(folder, ())

    def result(self) -> BestModel | None:
        """The best model that was kept, or None if there is none."""
        best = kept_best(self._watch)
        if not best:
            return None
        beaten_final = None
        if self._latest and clearly_beats(self._watch.curves, best, self._latest, len(self._seen)):
            beaten_final = self._latest
        return BestModel(self._watch.source.name, self._home / self._model_name, best, beaten_final)

    def _has_enough_summaries_after(self, step: int) -> bool:
        curves = self._watch.curves
        return len(curves.curve(curves.progress_metric).since(step + 1)) > summaries_a_side(curves)

    def _copy_new_checkpoints(self, has_ended: bool) -> None:
        # Writing a checkpoint adds files, so an unchanged folder has nothing new, unless one was half written.
        changed = modified(self._watch.source.folder)
        if changed == self._listed_at and not has_ended:
            return
        is_settled = time.time() - changed > SETTLE_SECONDS
        for checkpoint in own_checkpoints(self._watch):
            written = modified(checkpoint.weights)
            if (checkpoint.step, written) in self._seen:
                continue
            if self._copy(checkpoint):
                self._seen.add((checkpoint.step, written))
            elif time.time() - written < WRITING_SECONDS:
                is_settled = False
        self._listed_at = changed if is_settled else None

    def _copy(self, checkpoint: Checkpoint) -> bool:
        """Copies a checkpoint to where it waits to be judged, and returns whether it could.

        The copies are checked, not the originals, which the trainer may still be writing.
        """
        needed = 2 * checkpoint.weights.stat().st_size if checkpoint.weights.exists() else 0
        # The last of the disk is the trainer's.
        if not checkpoint.model.exists() or shutil.disk_usage(self._watch.source.folder).free < SPARE_COPIES * needed:
            return False
        partial = self._waiting_room / "draft"
        partial.mkdir(parents=True, exist_ok=True)
        try:
            shutil.copyfile(checkpoint.weights, partial / LATEST)
            model = whole_model(checkpoint.model, self._watch.source.folder)
            if not (model and is_whole(partial / LATEST)):
                return False
            (partial / self._model_name).write_bytes(model)
            self._discard(self._waiting_room / str(checkpoint.step))
            partial.rename(self._waiting_room / str(checkpoint.step))
        except FileNotFoundError:
            return False
        finally:
            # On a full disk, half a copy would take the trainer's last space.
            self._discard(partial)
        return True

    def _judge(self, step: int) -> None:
        """Makes the copy of this step the best, or discards it."""
        candidate = self._waiting_room / str(step)
        curves = self._watch.monitor.curves
        self._latest = merit_at(curves, step) or self._latest
        merit = best_among(self._watch, [step])
        best = kept_best(self._watch)
        if merit and not (best and stays_best(curves, best, merit)):
            write_best_record(candidate, BestRecord(**asdict(merit), time=time.time()))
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
        """Deletes a folder of our copies. If the user has put anything beside them, that is moved aside."""
        if not remove_known(folder, (LATEST, RECORD_FILE, self._model_name)):
            set_aside([folder], self._own_folder)

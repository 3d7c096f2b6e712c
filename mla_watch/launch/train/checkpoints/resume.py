"""Readies a run for `--resume`: repairs what a hard kill left, and says what the resume will cost."""

import copy
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mla_watch.launch.install.versions import Versions
from mla_watch.model.config.behavior import as_mapping
from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.logs.metrics import Metric
from mla_watch.model.wording import as_typed, number
from mla_watch.runs.diagnose import replay
from mla_watch.runs.follow import BehaviorWatch
from mla_watch.runs.layout import RunSource, behaviors_in
from mla_watch.runs.models.files import LATEST, REPLAY_BUFFER, Checkpoint, is_whole, value_at
from mla_watch.runs.models.ownership import latest_checkpoint, newest_checkpoint, own_checkpoints, run_began
from mla_watch.runs.models.status_file import (
    STATUS_FILE,
    STATUS_FORMAT,
    listed_checkpoints,
    listing,
    read_status,
    with_paths_in,
)
from mla_watch.runs.records.launch import OWN_FOLDER
from mla_watch.sources.config.run_options import RunOptions
from mla_watch.sources.logs.tail import event_files
from mla_watch.system.files import replacing, unused, write_json


class Resume:
    """`say` gets each repair, and `warn` each cost."""

    def __init__(
        self, options: RunOptions, versions: Versions, say: Callable[[str], None], warn: Callable[[str], None]
    ) -> None:
        self._options, self._versions, self._say, self._warn = options, versions, say, warn
        self._backups = unused(options.folder / OWN_FOLDER / "backups" / time.strftime("%Y%m%d-%H%M%S"))
        self._watches = replay(
            RunSource(options.run_id, options.folder, tuple(behaviors_in(options.folder))), WatchConfig()
        ).behaviors
        self._status = read_status(options.folder)
        self.step = 0

    def ready(self) -> RunOptions:
        newest = {watch: newest_checkpoint(watch) for watch in self._watches}
        if not (missing := [watch for watch in self._watches if not newest[watch]]):
            # A folder with no logs at all is the trainer's to judge.
            if self._watches or any(self._options.folder.glob(f"*/{LATEST}")):
                return self._resume({watch: checkpoint for watch, checkpoint in newest.items() if checkpoint})
        elif len(missing) < len(self._watches):
            raise MlaWatchError(
                f"{missing[0].source.name} has no checkpoint to resume from, and other behaviors of this run do. "
                "Start a new run with --initialize-from, which takes what there is."
            )
        if not self._options.force:
            self._refuse_to_train_over_anything()
        return self._start_afresh()

    def _refuse_to_train_over_anything(self) -> None:
        if weights := next(filter(is_whole, sorted(self._options.folder.glob("*/*.pt"))), None):
            raise MlaWatchError(
                f"Run {self._options.run_id!r} has no checkpoint that fits its log: {weights} seems to be of an "
                "earlier run that --force replaced. To start from those weights, choose a new --run-id and add "
                "--initialize-from. To start again from step 0, use --force in place of --resume."
            )
        was_saved = any(self._own_steps(watch) - {0} for watch in self._watches)
        if was_saved or any(self._options.folder.glob("*.onnx")):
            raise MlaWatchError(
                f"Run {self._options.run_id!r} has been trained, but has no `.pt` checkpoint to resume from. "
                "Put its checkpoints back, or choose a new --run-id."
            )

    def _own_steps(self, watch: BehaviorWatch) -> set[int]:
        """Those of the checkpoints that the trainer listed when it last ended by itself."""
        made_at = listed_checkpoints(self._status, watch.source.name)
        return {step for step, time in made_at.items() if time >= run_began(watch)}

    def _start_afresh(self) -> RunOptions:
        for watch in self._watches:
            for path in [*event_files(watch.source.folder), watch.source.folder / LATEST]:
                self._back_up(path)
        self._say("This run has no checkpoint to resume from, so it starts again from step 0.")
        return self._options.without("resume", "load").edited("checkpoint_settings", resume=False).plus("--force")

    def _resume(self, newest: dict[BehaviorWatch, Checkpoint]) -> RunOptions:
        self.step = max((checkpoint.step for checkpoint in newest.values()), default=0)
        for watch, checkpoint in newest.items():
            latest = watch.source.folder / LATEST
            if latest_checkpoint(watch) is None:
                self._back_up(latest)
                with replacing(latest) as partial:
                    shutil.copyfile(checkpoint.weights, partial)
                self._say(f"{latest} was torn, missing or old. It now holds {checkpoint.weights.name}.")
            self._warn_of_costs(watch, checkpoint)
        # The trainer writes its status only on the way out, and a failed --force blanks it.
        if "metadata" not in self._status or any(
            max(self._own_steps(watch), default=None) != checkpoint.step for watch, checkpoint in newest.items()
        ):
            self._restore_status(newest)
        elif (moved := with_paths_in(self._status, self._options.folder)) != self._status:
            self._write_status(moved)
        return self._without_init_path()

    def _restore_status(self, newest: dict[BehaviorWatch, Checkpoint]) -> None:
        versions = {"mlagents_version": self._versions.get("mlagents"), "torch_version": self._versions.get("torch")}
        status: dict[str, Any] = {"metadata": {"stats_format_version": STATUS_FORMAT, **versions}}
        restored = []
        for watch, checkpoint in newest.items():
            curves, name = watch.curves, watch.source.name
            # Listed again, so that the trainer goes on rotating them.
            status.setdefault(name, {})["checkpoints"] = [
                listing(each) for each in own_checkpoints(watch) if each.step <= checkpoint.step
            ]
            if (elo := value_at(curves, curves.curve(Metric.ELO), checkpoint.step)) is not None:
                status[name]["elo"] = elo
                restored.append(f"ELO {number(elo)} of {name}")
            for curriculum in curves.curricula:
                lessons = self._options.config.curricula.get(curriculum.parameter, ())
                lesson = min(round(value_at(curves, curriculum.curve, checkpoint.step) or 0), len(lessons) - 1)
                if lesson > status.get(curriculum.parameter, {}).get("lesson_num", 0):
                    status.setdefault(curriculum.parameter, {})["lesson_num"] = lesson
        restored += [
            f"lesson {entry['lesson_num']} of {name}" for name, entry in status.items() if "lesson_num" in entry
        ]
        self._write_status(status)
        kept = f", with {' and '.join(restored)} restored" if restored else ""
        self._say(f"The trainer had not ended cleanly. It goes on from the checkpoint at step {self.step:,}{kept}.")

    def _write_status(self, status: dict[str, Any]) -> None:
        self._back_up(self._options.folder / STATUS_FILE)
        (self._options.folder / STATUS_FILE).parent.mkdir(exist_ok=True)
        write_json(self._options.folder / STATUS_FILE, status)

    def _warn_of_costs(self, watch: BehaviorWatch, checkpoint: Checkpoint) -> None:
        name, curves = watch.source.name, watch.curves
        settings = self._options.config.behavior(name)
        budget, rate = settings.max_steps or 1, settings.number("learning_rate") or 0
        if not self._options.trains:
            return
        if checkpoint.step >= budget:
            self._warn(
                f"{name} is already at its `max_steps` of {as_typed(budget)}, so this resume will train "
                "nothing. Raise it."
            )
            return
        rate *= 1 - checkpoint.step / budget if settings.get("learning_rate_schedule") == "linear" else 1
        if (
            last := value_at(curves, curves.curve(Metric.LEARNING_RATE), checkpoint.step)
        ) is not None and rate > 1.2 * last:
            self._warn(
                f"This resume will raise the learning rate of {name} from {number(last)} to {number(rate)}, which can "
                "undo what it learned. To avoid that, lower `learning_rate`."
            )
        has_buffer = settings.get("save_replay_buffer") and os.path.exists(watch.source.folder / REPLAY_BUFFER)
        if settings.trainer_type == "sac" and not has_buffer:
            self._warn(
                f"This resume will drop the replay buffer of {name}, and SAC may forget what it learned. "
                "With `save_replay_buffer: true`, the next one keeps it."
            )

    def _without_init_path(self) -> RunOptions:
        data = copy.deepcopy(self._options.written.data)
        entries = [data.get("default_settings"), *as_mapping(data.get("behaviors")).values()]
        if not [entry.pop("init_path") for entry in entries if isinstance(entry, dict) and entry.get("init_path")]:
            return self._options
        self._say("`init_path` is left out of this resume, as it would discard what the run has learned.")
        return self._options.with_config(data)

    def _back_up(self, path: Path) -> None:
        if path.is_file():
            copy_path = self._backups / path.relative_to(self._options.folder)
            copy_path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, copy_path)

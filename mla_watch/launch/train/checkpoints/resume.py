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

# A learning rate that grows by less than this factor is not worth a warning.
NOTABLE_RISE = 1.2


class Resume:
    """Repairs a run before one resume of it. `say` is told of each repair, and `warn` of each cost."""

    def __init__(
        self, options: RunOptions, versions: Versions, say: Callable[[str], None], warn: Callable[[str], None]
    ) -> None:
        self._options = options
        self._versions = versions
        self._say = say
        self._warn = warn
        self._backups = unused(options.folder / OWN_FOLDER / "backups" / time.strftime("%Y%m%d-%H%M%S"))
        run = RunSource(options.run_id, options.folder, tuple(behaviors_in(options.folder)))
        self._watches = replay(run, WatchConfig()).behaviors
        self._status = read_status(options.folder)
        # Where training goes on from, once `ready` has found that out.
        self.step = 0

    def ready(self) -> RunOptions:
        """Repairs the run, and gives the options to launch with. With no checkpoint, they start it afresh."""
        newest = {}
        missing = []
        for watch in self._watches:
            if checkpoint := newest_checkpoint(watch):
                newest[watch] = checkpoint
            else:
                missing.append(watch)
        if newest and missing:
            raise MlaWatchError(
                f"{missing[0].source.name} has no checkpoint to resume from, and other behaviors of this run do. "
                "Start a new run with --initialize-from, which takes what there is."
            )
        # A folder with weights and no logs at all is the trainer's to judge.
        if newest or (not self._watches and any(self._options.folder.glob(f"*/{LATEST}"))):
            return self._resume(newest)
        if not self._options.force:
            self._refuse_to_train_over_anything()
        return self._start_afresh()

    def _refuse_to_train_over_anything(self) -> None:
        """Raises if a run with no checkpoint to resume from has weights, a model or signs of saved training."""
        weights = next(filter(is_whole, sorted(self._options.folder.glob("*/*.pt"))), None)
        if weights:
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
        """The steps of the checkpoints that the trainer listed when it last ended by itself."""
        made_at = listed_checkpoints(self._status, watch.source.name)
        return {step for step, made in made_at.items() if made >= run_began(watch)}

    def _start_afresh(self) -> RunOptions:
        """Backs up the run's logs and latest weights, and returns options that train it again from step 0."""
        for watch in self._watches:
            for path in [*event_files(watch.source.folder), watch.source.folder / LATEST]:
                self._back_up(path)
        self._say("This run has no checkpoint to resume from, so it starts again from step 0.")
        return self._options.without("resume", "load").edited("checkpoint_settings", resume=False).plus("--force")

    def _resume(self, newest: dict[BehaviorWatch, Checkpoint]) -> RunOptions:
        """Makes the run's latest weights and status fit these checkpoints, and returns the options to resume with."""
        self.step = max((checkpoint.step for checkpoint in newest.values()), default=0)
        for watch, checkpoint in newest.items():
            if latest_checkpoint(watch) is None:
                self._replace_latest(watch, checkpoint)
            if self._options.trains:
                self._warn_of_costs(watch, checkpoint)
        if self._is_status_stale(newest):
            self._restore_status(newest)
        else:
            # The run may have been moved or copied.
            moved = with_paths_in(self._status, self._options.folder)
            if moved != self._status:
                self._write_status(moved)
        return self._without_init_path()

    def _replace_latest(self, watch: BehaviorWatch, checkpoint: Checkpoint) -> None:
        """Puts the checkpoint into the file that the trainer resumes from."""
        latest = watch.source.folder / LATEST
        self._back_up(latest)
        with replacing(latest) as partial:
            shutil.copyfile(checkpoint.weights, partial)
        self._say(f"{latest} was torn, missing or old. It now holds {checkpoint.weights.name}.")

    def _is_status_stale(self, newest: dict[BehaviorWatch, Checkpoint]) -> bool:
        """Whether the trainer's status file is missing, or does not end at these checkpoints.

        The trainer writes its status only on the way out, and a failed --force blanks it.
        """
        if "metadata" not in self._status:
            return True
        return any(max(self._own_steps(watch), default=None) != checkpoint.step for watch, checkpoint in newest.items())

    def _restore_status(self, newest: dict[BehaviorWatch, Checkpoint]) -> None:
        """Writes the trainer's status as it would have been at these checkpoints, from the logs."""
        versions = {"mlagents_version": self._versions.get("mlagents"), "torch_version": self._versions.get("torch")}
        status: dict[str, Any] = {"metadata": {"stats_format_version": STATUS_FORMAT, **versions}}
        restored = []
        for watch, checkpoint in newest.items():
            name = watch.source.name
            # Listed again, so that the trainer goes on rotating them.
            status.setdefault(name, {})["checkpoints"] = [
                listing(earlier) for earlier in own_checkpoints(watch) if earlier.step <= checkpoint.step
            ]
            elo = value_at(watch.curves, watch.curves.curve(Metric.ELO), checkpoint.step)
            if elo is not None:
                status[name]["elo"] = elo
                restored.append(f"ELO {number(elo)} of {name}")
        for parameter, lesson in self._lessons_reached(newest).items():
            status.setdefault(parameter, {})["lesson_num"] = lesson
            restored.append(f"lesson {lesson} of {parameter}")
        self._write_status(status)
        text = f"The trainer had not ended cleanly. It goes on from the checkpoint at step {self.step:,}"
        if restored:
            text += f", with {' and '.join(restored)} restored"
        self._say(f"{text}.")

    def _lessons_reached(self, newest: dict[BehaviorWatch, Checkpoint]) -> dict[str, int]:
        """The furthest lesson of each curriculum at these checkpoints, by parameter, if it is past the first."""
        reached: dict[str, int] = {}
        for watch, checkpoint in newest.items():
            for curriculum in watch.curves.curricula:
                logged = round(value_at(watch.curves, curriculum.curve, checkpoint.step) or 0)
                # The config may have fewer lessons now.
                last = len(self._options.config.curricula.get(curriculum.parameter, ())) - 1
                lesson = min(logged, last)
                if lesson > reached.get(curriculum.parameter, 0):
                    reached[curriculum.parameter] = lesson
        return reached

    def _write_status(self, status: dict[str, Any]) -> None:
        self._back_up(self._options.folder / STATUS_FILE)
        (self._options.folder / STATUS_FILE).parent.mkdir(exist_ok=True)
        write_json(self._options.folder / STATUS_FILE, status)

    def _warn_of_costs(self, watch: BehaviorWatch, checkpoint: Checkpoint) -> None:
        """Warns if the resume will train nothing, raise the learning rate, or drop SAC's replay buffer."""
        name = watch.source.name
        settings = self._options.config.behavior(name)
        budget = settings.max_steps or 1
        if checkpoint.step >= budget:
            self._warn(
                f"{name} is already at its `max_steps` of {as_typed(budget)}, so this resume will train "
                "nothing. Raise it."
            )
            return
        rate = settings.number("learning_rate") or 0
        if settings.get("learning_rate_schedule") == "linear":
            rate *= 1 - checkpoint.step / budget
        last = value_at(watch.curves, watch.curves.curve(Metric.LEARNING_RATE), checkpoint.step)
        if last is not None and rate > NOTABLE_RISE * last:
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
        """The options with no `init_path` in the config, as one would discard what the run has learned."""
        data = copy.deepcopy(self._options.written.data)
        entries = [data.get("default_settings"), *as_mapping(data.get("behaviors")).values()]
        with_path = [entry for entry in entries if isinstance(entry, dict) and entry.get("init_path")]
        if not with_path:
            return self._options
        for entry in with_path:
            # YAML's anchors let behaviors share one entry.
            entry.pop("init_path", None)
        self._say("`init_path` is left out of this resume, as it would discard what the run has learned.")
        return self._options.with_config(data)

    def _back_up(self, path: Path) -> None:
        if path.is_file():
            copy_path = self._backups / path.relative_to(self._options.folder)
            copy_path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, copy_path)

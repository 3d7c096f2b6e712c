"""Our dealings with the run's folder, which is the trainer's to create."""

import contextlib
import itertools
import os
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from mla_watch.errors import MlaWatchError
from mla_watch.files import children, modified
from mla_watch.logs.layout import behaviors_in
from mla_watch.logs.tail import event_files
from mla_watch.settings.launch_record import OWN_FOLDER, LaunchRecord, record_paths, write_launch
from mla_watch.wording import did_you_mean

from .checkpoints import checkpoints_in
from .plan import Plan

REPLACED = "replaced-"


def refuse_if_unusable(plan: Plan) -> None:
    """The trainer would say the same, after loading PyTorch and under a traceback."""
    if not plan.run_id.strip():
        raise MlaWatchError("The run-id is empty. Give one, such as --run-id=firstRun.")
    exists = os.path.isdir(plan.folder)
    if exists and not (plan.resume or plan.force):
        raise MlaWatchError(
            f"Run {plan.run_id!r} already exists in {plan.results_dir}. "
            "Choose a new --run-id, add --resume to go on with it, or add --force to overwrite it."
        )
    source = plan.config.section("checkpoint_settings").get("initialize_from")
    if (
        exists
        and source
        and not plan.resume
        and (plan.results_dir / str(source)).is_relative_to(plan.folder / OWN_FOLDER)
    ):
        raise MlaWatchError("--force would replace the run that --initialize-from starts from. Choose a new --run-id.")
    if plan.resume and not exists:
        hint = did_you_mean(plan.run_id, [path.name for path in children(plan.results_dir)])
        raise MlaWatchError(
            f"There is no run {plan.run_id!r} in {plan.results_dir} to resume.{hint} Leave out --resume to start it."
        )


def set_aside(paths: Sequence[Path], own_folder: Path) -> None:
    """Move what --force replaces into a new numbered folder, so that nothing later takes it for its own."""
    if present := [path for path in paths if os.path.lexists(path)]:
        folders = (own_folder / f"{REPLACED}{number}" for number in itertools.count(1))
        aside = next(folder for folder in folders if not folder.exists())
        aside.mkdir(parents=True)
        for path in present:
            path.rename(aside / path.name)


class RunFolder:
    """As one launch finds it and leaves it."""

    def __init__(self, plan: Plan, keeps_records: bool) -> None:
        """With `keeps_records`, a fresh start is part of the same story, as after a crash with no checkpoint."""
        self._keeps_records = keeps_records
        self.path = plan.folder
        self.own = self.path / OWN_FOLDER
        self.log = self.own / f"trainer-{time.strftime('%Y%m%d-%H%M%S')}.log"
        self.is_adopted = False
        self._missing = [path for path in (self.path, *self.path.parents) if not os.path.lexists(path)]
        self.replaces_a_run = not self._missing and not plan.resume
        self.earlier_files = self._event_files()
        self._earlier_models = {path: modified(path) for path in self._models()}

    def is_ready(self) -> bool:
        """Under --force the folder is the old run's until the trainer begins a new log in it."""
        if self.replaces_a_run:
            return not set(self._event_files()) <= set(self.earlier_files)
        return os.path.isdir(self.path)

    def adopt(self, record: LaunchRecord) -> None:
        self.is_adopted = True
        self.own.mkdir(exist_ok=True)
        if self.replaces_a_run:
            self._set_old_records_aside()
        write_launch(self.path, record)

    def new_models(self) -> list[Path]:
        return [path for path in self._models() if modified(path) != self._earlier_models.get(path)]

    def remove_if_stub(self, keep_logs_in: Path) -> bool:
        """Frees the run-id, if this launch made the folder and no training was saved in it."""
        trained = any(checkpoint.step for folder in children(self.path) for checkpoint in checkpoints_in(folder))
        if not self._missing or trained:
            return False
        for log in (self.path / "run_logs").glob("Player-*.log"):
            with contextlib.suppress(OSError):
                shutil.copyfile(log, keep_logs_in / log.name)
        shutil.rmtree(self.path, ignore_errors=True)
        for parent in self._missing[1:]:
            with contextlib.suppress(OSError):
                parent.rmdir()
        return not os.path.exists(self.path)

    def _event_files(self) -> list[str]:
        return [
            f"{behavior.name}/{path.name}"
            for behavior in behaviors_in(self.path)
            for path in event_files(behavior.source)
        ]

    def _models(self) -> list[Path]:
        return [path for path in children(self.path) if path.suffix == ".onnx"]

    def _set_old_records_aside(self) -> None:
        old = [path for path in children(self.own) if not path.name.startswith(REPLACED) and path != self.log]
        if self._keeps_records:
            old = [path for path in old if path in record_paths(self.path) or path.name == "candidates"]
        set_aside(old, self.own)

"""A run-id's private folder outside the run, as nothing may create the run's own before the trainer does."""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import filelock
import psutil

from mla_watch.model.errors import MlaWatchError
from mla_watch.model.wording import command_line
from mla_watch.runs.layout import RESULTS_FOLDERS
from mla_watch.system.cache import cache_folder
from mla_watch.system.files import read_json, write_json
from mla_watch.system.private import make_private_folder

# A process id may be used again, so a process is also known by its start, to within this.
SAME_START_SECONDS = 2


class ControlDir:
    """The files through which we and a trainer's process talk."""

    def __init__(self, run: Path, folder: Path | None = None) -> None:
        """The control folder of `run`. By default it is in the cache, where any other launch of that run finds it."""
        self._run = run
        name = hashlib.sha256(os.fsencode(os.path.normcase(run.resolve()))).hexdigest()[:16]
        self.folder = folder or cache_folder() / "launches" / name

    @classmethod
    def temporary(cls, folder: Path) -> "ControlDir":
        """A `ControlDir` in a scratch folder that the caller removes, for a process that plays and claims no run."""
        return cls(folder, folder)

    @property
    def stop_file(self) -> Path:
        """The file that we create to make the trainer save and stop."""
        return self.folder / "stop"

    @property
    def closing_file(self) -> Path:
        """The file that the trainer creates once it is on its way out."""
        return self.folder / "closing"

    @property
    def updating_file(self) -> Path:
        """The file that the trainer keeps fresh during an update, when no summary is to be expected."""
        return self.folder / "updating"

    @property
    def no_rate_file(self) -> Path:
        """The file that we create to keep the trainer from logging a success rate, which would not be the verdict's."""
        return self.folder / "no-success-rate"

    @property
    def output(self) -> Path:
        """The file that gets all that the trainer prints."""
        return self.folder / "trainer.log"

    @property
    def config(self) -> Path:
        """The file in which the trainer is given a config that was changed in memory."""
        return self.folder / "config.yaml"

    def clear_markers(self) -> None:
        """Removes the files that are only signals, which the last launch left.

        A hook's debug file is a marker too: it shows that its warning has been given.
        """
        markers = (self.stop_file, self.closing_file, self.updating_file, self.no_rate_file)
        for marker in (*markers, *self.folder.glob("hook-*.log")):
            marker.unlink(missing_ok=True)

    @contextlib.contextmanager
    def claimed(self, run_id: str) -> Iterator[None]:
        """Holds the run-id, so that two launches cannot both start."""
        try:
            # The trainer's output and our copy of its config may hold the game's arguments.
            make_private_folder(self.folder.parent)
            make_private_folder(self.folder)
        except OSError:
            self.folder = Path(tempfile.mkdtemp(prefix="mla-watch-"))
        lock = filelock.FileLock(self.folder / "lock", timeout=0)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise MlaWatchError(f"Run {run_id!r} is already training. {self._how_to_follow(run_id)}") from None
        try:
            self._refuse_if_orphan_trains(run_id)
            try:
                yield
            finally:
                if not self.trainer_pid():
                    with contextlib.suppress(OSError):
                        self.config.unlink()
        finally:
            lock.release()

    def record_trainer(self, process: psutil.Process) -> None:
        """Stores the trainer's process id and start time, so that a later launch finds it should it outlive us."""
        with contextlib.suppress(OSError, psutil.Error):
            write_json(self.folder / "process.json", {"pid": process.pid, "started": process.create_time()})

    def trainer_pid(self) -> int | None:
        """The id of the trainer that was last launched for this run, if it still runs."""
        recorded = read_json(self.folder / "process.json")
        with contextlib.suppress(psutil.Error, KeyError, TypeError, ValueError):
            process = psutil.Process(recorded["pid"])
            is_same = abs(process.create_time() - recorded["started"]) < SAME_START_SECONDS
            if is_same and process.status() != psutil.STATUS_ZOMBIE:
                return process.pid
        return None

    def _refuse_if_orphan_trains(self, run_id: str) -> None:
        if pid := self.trainer_pid():
            raise MlaWatchError(
                f"Run {run_id!r} is still training as process {pid}, with nobody watching. "
                f"{self._how_to_follow(run_id)} To make it save and stop, create the file {self.stop_file}."
            )

    def _how_to_follow(self, run_id: str) -> str:
        is_found_by_id = any(self._run == Path(name, run_id) for name in RESULTS_FOLDERS) and not run_id.startswith("-")
        watch = command_line("mla-watch", "watch", run_id if is_found_by_id else self._run)
        return f"Follow it with `{watch}`, or choose another --run-id."

"""Lets tests share work that is slow, above all a launch of the real trainer. Use it through the fixture `share`."""

import pickle
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
import pytest


@dataclass(frozen=True)
class Shared:
    """The working folder that some work left, and what it returned. No test may change the folder itself."""

    folder: Path
    value: Any

    def copy(self):
        """Puts all that is in the folder, with its times, into this test's working folder. Returns `value`."""
        shutil.copytree(self.folder, Path.cwd(), symlinks=True, dirs_exist_ok=True)
        return self.value


def do_once(work, home, trainer):
    """Calls `work` in a working folder under `home`, unless another of xdist's workers has done so."""
    answer = home / "value.pickle"
    folder = home / "project"
    home.parent.mkdir(exist_ok=True)
    with filelock.FileLock(home.with_name(f"{home.name}.lock")):
        if not answer.exists():
            # It holds the remains of a try that failed.
            shutil.rmtree(home, ignore_errors=True)
            folder.mkdir(parents=True)
            with pytest.MonkeyPatch.context() as patch:
                patch.chdir(folder)
                patch.setenv("MLA_WATCH_TRAINER", str(trainer.python))
                patch.setenv("MLA_WATCH_CACHE", str(home / "cache"))
                patch.setenv("MLA_WATCH_DATA", str(home / "data"))
                for name in ("NO_COLOR", "COLUMNS", "LINES"):
                    patch.delenv(name, raising=False)
                answer.write_bytes(pickle.dumps(work()))
    return Shared(folder, pickle.loads(answer.read_bytes()))

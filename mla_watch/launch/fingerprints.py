"""Records which version of the game is about to be played: its git state and its build."""

import hashlib
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from mla_watch.runs.records.game import DELETED, GameRecord
from mla_watch.sources.config.run_options import RunOptions

GIT_SECONDS = 0.5
ALL_SECONDS = 0.85
MOST_SCRIPTS = 1000
# Unity unpacks its packages into Library, which a project with no .gitignore shows as new.
SCRIPTS = (":(icase)*.cs", ":(exclude,glob)**/Library/PackageCache/**")
# Code, scenes and prefabs. A running game writes other files into this folder, such as its timers.
BUILD_DATA = ("Managed/*.dll", "il2cpp_data/Metadata/*.dat", "level*", "*.assets", "globalgamemanagers", "data.unity3d")
ENGINE_CODE = re.compile(r"(System|UnityEngine|Mono|mscorlib|netstandard)\..*")
# So much of a build is read whole. Of each file beyond that, evenly spaced samples are read.
WHOLE_BYTES = 96 * 2**20
SAMPLES = 16
SAMPLE_BYTES = 2**16


def record_game(options: RunOptions, project: Path | None = None) -> GameRecord:
    """The game's version, in under a second. What fails, or cannot be learnt in that time, is left unknown."""
    began = time.monotonic()
    commit, scripts = _git_state(project, began + GIT_SECONDS)
    build = _build(str(options.game), began + ALL_SECONDS) if options.game else None
    return GameRecord(commit, scripts, build)


def _git_state(project: Path | None, deadline: float) -> tuple[str | None, dict[str, str] | None]:
    """The project's git commit, and a hash of each script that differs from it. Each is None if unknown."""
    if not project:
        return None, None
    commit = None
    try:
        # Outside a repository git is not started: a Mac without it would offer to install it.
        root = next((folder for folder in (project, *project.parents) if os.path.exists(folder / ".git")), None)
        if not root:
            return None, None
        # A project may only happen to lie inside another's repository.
        if root != project and not _git(project, deadline, "ls-files", "--", "ProjectSettings"):
            return None, None
        # Before the first commit, this prints nothing.
        commit = _git(root, deadline, "rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--").strip() or None
        flags = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules")
        names = [entry[3:] for entry in _git(root, deadline, "status", *flags, "--", *SCRIPTS).split("\0") if entry]
        if len(names) > MOST_SCRIPTS:
            return commit, None
        return commit, {name: _script_hash(root / name, deadline) for name in names}
    except (OSError, subprocess.SubprocessError):
        return commit, None


def _git(root: Path, deadline: float, *arguments: str) -> str:
    """Runs git in `root`, and returns what it prints. Raises if it fails or outlasts the deadline."""
    # Not a pipe: on Windows, reading one would outlast the time limit, as git's own child keeps it open.
    with tempfile.TemporaryFile() as output:
        subprocess.run(
            ["git", "--no-optional-locks", "-c", "core.fsmonitor=", *arguments],
            cwd=root,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.DEVNULL,
            timeout=_time_left(deadline),
            check=True,
        )
        output.seek(0)
        return output.read().decode(errors="replace")


def _script_hash(path: Path, deadline: float) -> str:
    _time_left(deadline)
    if not path.is_file():
        return DELETED
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]


def _build(game: str, deadline: float) -> str | None:
    """A hash of the build's code and assets."""
    digest = hashlib.sha256()
    bytes_left = WHOLE_BYTES
    try:
        # Small files first, so that the code is read whole and only large assets are sampled.
        files = sorted((path.stat().st_size, path.name, path) for path in _build_files(game))
        for size, name, path in files:
            digest.update(repr((name, size)).encode())
            bytes_left -= size
            with path.open("rb") as file:
                for start in _starts(size, is_sampled=bytes_left < 0):
                    _time_left(deadline)
                    file.seek(start)
                    digest.update(file.read(SAMPLE_BYTES))
    except (OSError, ValueError):
        return None
    return digest.hexdigest()[:16] if files else None


def _starts(size: int, is_sampled: bool) -> Sequence[int]:
    """The offsets of the pieces of a file that are hashed: all its pieces, or evenly spaced samples."""
    if not is_sampled:
        return range(0, size, SAMPLE_BYTES)
    last = max(0, size - SAMPLE_BYTES)
    return [last * index // SAMPLES for index in range(SAMPLES + 1)]


def _build_files(game: str) -> list[Path]:
    """The files of a build that hold the game's own code and assets.

    The executable is only Unity's launcher, the same for every game.
    """
    typed = Path(game.strip())
    base = re.sub(r"\.(app|exe|x86_64|x86)$", "", str(typed))
    # On Windows the trainer also takes the build's folder.
    folders = [Path(f"{base}_Data"), Path(f"{base}.app/Contents/Resources/Data"), *sorted(typed.glob("*_Data"))]
    data = next(filter(os.path.isdir, folders), None)
    if not data:
        return []
    found = [path for pattern in BUILD_DATA for path in data.glob(pattern)]
    found += [*data.parent.glob("GameAssembly.*"), *Path(f"{base}.app").glob("Contents/Frameworks/GameAssembly.*")]
    return [path for path in found if path.is_file() and not ENGINE_CODE.fullmatch(path.name)]


def _time_left(deadline: float) -> float:
    """The seconds until the deadline. Raises TimeoutError if it has passed."""
    left = deadline - time.monotonic()
    if left <= 0:
        raise TimeoutError
    return left

"""Builds a trainer environment that is known to work."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from mla_watch.errors import MlaWatchError
from mla_watch.files import read_json, write_json

from .cache import cache_folder

HERE = Path(__file__).parent
GIGABYTES = {"linux": 6.5, "win32": 1.7}.get(sys.platform, 2.0)
# 3.10 comes first: the trainer's protobuf has no compiled parser for 3.11, which slows it down.
PYTHONS = (">=3.10.1,<3.11", "3.11")
READY_FILE = "mla-watch-ready.json"


def environment_folder() -> Path:
    return cache_folder() / "trainer"


def python_in(environment: Path) -> Path:
    if sys.platform != "win32":
        return environment / "bin" / "python"
    at_top = environment / "python.exe"
    return at_top if at_top.is_file() else environment / "Scripts" / "python.exe"


def built_python() -> Path | None:
    """The marker is written last, so a build that was cut short does not count."""
    python = python_in(environment_folder())
    return python if read_json(environment_folder() / READY_FILE) and os.path.isfile(python) else None


def size_notice() -> str:
    return f"The trainer and PyTorch take up to about {GIGABYTES:g} GB in {environment_folder()}."


def build(say: Callable[[str], None], python: str | None = None, again: bool = False) -> Path:
    """Returns the environment's Python. uv shows its own progress on stderr."""
    import filelock

    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(cache_folder() / "trainer.lock"):
            if again or python or not built_python():
                _build(say, python)
    except OSError as error:
        raise MlaWatchError(
            f"Cannot build the trainer in {cache_folder()}: {error.strerror}. "
            "Set MLA_WATCH_CACHE to a folder that you can write to."
        ) from None
    return python_in(environment_folder())


def _build(say: Callable[[str], None], wanted: str | None) -> None:
    folder = environment_folder()
    say("[1/3] Finding Python 3.10 or 3.11")
    if not (base := next(_pythons(wanted, say), None)):
        raise MlaWatchError(
            f"No Python was found for {wanted!r}. Give the path of Python 3.10 or 3.11."
            if wanted
            else "ML-Agents needs Python 3.10 or 3.11, and none was found or could be downloaded. "
            "Install one, then run `mla-watch setup` again, with --python PATH if it is not on PATH."
        )
    (folder / READY_FILE).unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    if _uv("venv", "--quiet", "--allow-existing", "--python", base, str(folder)).returncode:
        raise MlaWatchError(f"Could not make an environment with {base}. Name another Python with --python.")
    say("[2/3] Installing ML-Agents and PyTorch")
    python = str(python_in(folder))
    install = ["pip", "install", "--python", python, "--compile-bytecode"]
    # uv splits an --override path at spaces, so both files are named from their own folder.
    install += ["--directory", str(HERE), "--requirement", "pins.txt", "--override", "overrides.txt"]
    # PyTorch's own index has the build that fits this GPU, or a small one, but it is not always reachable.
    fitted = ("--torch-backend", "auto")
    reachable = _uv(*install, *fitted, "--dry-run", quiet=True).returncode == 0
    if not (reachable and _uv(*install, *fitted).returncode == 0) and _uv(*install).returncode:
        raise MlaWatchError(
            "The install failed; the lines above say why. Check the network and free disk space, "
            "then run `mla-watch setup` again. What was downloaded is kept."
        )
    say("[3/3] Checking that the trainer starts")
    started = subprocess.run(
        [python, "-c", "import mlagents.trainers.learn"], capture_output=True, text=True, errors="replace"
    )
    if started.returncode:
        last_line = started.stderr.strip().rpartition("\n")[2]
        raise MlaWatchError(f"The trainer was installed but does not start: {last_line}. Try another --python.")
    write_json(folder / READY_FILE, {"format": 1, "pins": (HERE / "pins.txt").read_text(encoding="utf-8")})


def _pythons(wanted: str | None, say: Callable[[str], None]) -> Iterator[str]:
    """Those at hand first, then ones to download."""
    if wanted:
        yield from _find(str(Path(wanted).absolute()) if os.path.exists(wanted) else wanted)
        return
    for request in PYTHONS:
        yield from _find(request)
    if _uv("python", "install", "--no-bin", "--no-registry", "3.10").returncode == 0:
        yield from _find(PYTHONS[0])
    if conda := next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None):
        say("That download failed, so Python comes from conda-forge.")
        home = cache_folder() / "python"
        shutil.rmtree(home, ignore_errors=True)
        create = [
            conda,
            "create",
            "--yes",
            "--quiet",
            "--prefix",
            str(home),
            "--channel",
            "conda-forge",
            "python=3.10",
        ]
        if subprocess.run(create, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode == 0:
            yield str(python_in(home))


def _find(request: str) -> Iterator[str]:
    # pyenv hides the versions that are not active, and ours may not be on PATH.
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    more = [Path(sys.base_prefix), Path(sys.base_prefix, "bin"), *pyenv.glob("versions/3.1[01]*/bin")]
    path = os.pathsep.join([os.environ.get("PATH", ""), *map(str, more)])
    found = _uv("python", "find", "--system", "--no-project", request, quiet=True, path=path)
    if found.returncode == 0:
        yield found.stdout.strip()


def _uv(*arguments: str, quiet: bool = False, path: str | None = None) -> "subprocess.CompletedProcess[str]":
    from uv import find_uv_bin

    return subprocess.run(
        [find_uv_bin(), *arguments],
        cwd=cache_folder(),
        env={**os.environ, **({"PATH": path} if path else {})},
        stdin=subprocess.DEVNULL,
        capture_output=quiet,
        encoding="utf-8",
        errors="replace",
    )

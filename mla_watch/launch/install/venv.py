"""Builds a trainer environment that is known to work."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock
from uv import find_uv_bin

from mla_watch.model.errors import MlaWatchError
from mla_watch.system.cache import cache_folder
from mla_watch.system.files import read_json, write_json
from mla_watch.system.stored import refuse_later_format

from .installed import NEWEST, READY_FILE, Release, python_in
from .trainer import Trainer
from .versions import USE_CPU, probe

HERE = Path(__file__).parent
# Written before anything else, so that a build that was cut short is still known to be ours.
OWN_FILE = "mla-watch-made-this.json"
CUDA_SECONDS = 300


def size_notice(release: Release = NEWEST) -> str:
    return f"The trainer and PyTorch take up to about {release.gigabytes:g} GB in {release.folder}."


def build(
    say: Callable[[str], None], python: str | None = None, again: bool = False, release: Release = NEWEST
) -> Path:
    """Builds the release's trainer environment if need be, and returns its Python."""
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(cache_folder() / "trainer.lock"):
            if again or python or not release.built_python:
                _build(say, python, release)
    except OSError as error:
        raise MlaWatchError(
            f"Cannot build the trainer in {cache_folder()}: {error.strerror}. "
            "Close any training that uses it, or set MLA_WATCH_CACHE to a folder that you can write to."
        ) from None
    return python_in(release.folder)


def _build(say: Callable[[str], None], wanted: str | None, release: Release) -> None:
    """Builds the environment from nothing: finds a Python, installs the packages, and checks that it starts."""
    folder = release.folder
    _refuse_unless_ours(folder)
    base = _base_python(say, wanted, release)
    _empty(folder)
    if _uv("venv", "--quiet", "--allow-existing", "--python", base, str(folder)).returncode:
        raise MlaWatchError(f"Could not make an environment with {base}. Name another Python with --python.")
    say(f"[2/3] Installing ML-Agents {release.version} and PyTorch")
    # PyTorch's own index has the build that fits this GPU, or a small one, but it is not always reachable.
    if not _install_backend(release, "auto") and not _install(release):
        raise MlaWatchError(
            "The install failed; the lines above say why. Check the network and free disk space, "
            "then run this command again. What was downloaded is kept."
        )
    say("[3/3] Checking that the trainer starts")
    _settle_on_working_torch(say, release)
    started = subprocess.run(
        [python_in(folder), "-c", "import mlagents.trainers.learn"], capture_output=True, text=True, errors="replace"
    )
    if started.returncode:
        last_line = started.stderr.strip().rpartition("\n")[2]
        raise MlaWatchError(f"The trainer was installed but does not start: {last_line}. Try another --python.")
    write_json(folder / READY_FILE, {"format": 1, "pins": (HERE / release.pins).read_text(encoding="utf-8")})


def _base_python(say: Callable[[str], None], wanted: str | None, release: Release) -> str:
    """The Python to build on. `wanted` is the value of --python."""
    names = " or ".join(release.python_names)
    say(f"[1/3] Finding Python {names}")
    if found := next(_pythons(wanted, release, say), None):
        return found
    if wanted:
        raise MlaWatchError(f"No Python was found for {wanted!r}. Give the path of Python {names}.")
    raise MlaWatchError(
        f"ML-Agents {release.version} needs Python {names}, and none was found or could be downloaded. "
        "Install one, then run this command again, with --python PATH if it is not on PATH."
    )


def _refuse_unless_ours(folder: Path) -> None:
    """Raises unless the folder is absent, empty, or marked as made by mla-watch.

    MLA_WATCH_CACHE may be any folder of the user's, with a `trainer` of their own in it.
    """
    refuse_later_format(folder / READY_FILE)
    is_unused = not os.path.lexists(folder) or (folder.is_dir() and not any(folder.iterdir()))
    if not (is_unused or read_json(folder / OWN_FILE) or read_json(folder / READY_FILE)):
        raise MlaWatchError(
            f"{folder} is in the way, and nothing shows that mla-watch made it, so it was left alone. "
            "Move or delete it yourself, or set MLA_WATCH_CACHE to another folder."
        )


def _empty(folder: Path) -> None:
    """Empties or creates a folder of ours, and leaves in it only the mark that it is ours."""
    _refuse_unless_ours(folder)
    folder.mkdir(exist_ok=True)
    write_json(folder / OWN_FILE, {"format": 1})
    (folder / READY_FILE).unlink(missing_ok=True)
    for path in list(folder.iterdir()):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif path.name != OWN_FILE:
            path.unlink()


def _install(release: Release, *flags: str, quiet: bool = False) -> bool:
    """Installs the release's pinned packages with uv, and returns whether that worked."""
    command = ["pip", "install", "--python", str(python_in(release.folder)), "--compile-bytecode"]
    # uv splits an --override path at spaces, so both files are named from their own folder.
    command += ["--directory", str(HERE), "--requirement", release.pins]
    if release.overrides:
        command += ["--override", release.overrides]
    return _uv(*command, *flags, quiet=quiet).returncode == 0


def _install_backend(release: Release, backend: str) -> bool:
    """Installs with this build of PyTorch, if a silent dry run shows that it can be had."""
    flags = ("--torch-backend", backend, "--reinstall-package", "torch")
    return _install(release, *flags, "--dry-run", quiet=True) and _install(release, *flags)


def _settle_on_working_torch(say: Callable[[str], None], release: Release) -> None:
    """Installs other builds of PyTorch until one works on this GPU, or none is left."""
    trainer = Trainer(python_in(release.folder), None, "being built")
    spares = iter(release.spare_backends)
    while error := probe(trainer, "cuda", CUDA_SECONDS).get("cuda_error"):
        say(f"This build of PyTorch does not work on your GPU: {error}")
        backend = next((spare for spare in spares if _install_backend(release, spare)), None)
        if not backend:
            say(f"Warning: no other build could be installed. {USE_CPU}")
            return
        say(f"Installed PyTorch's {backend} build in its place.")


def _pythons(wanted: str | None, release: Release, say: Callable[[str], None]) -> Iterator[str]:
    """Pythons that fit: those at hand first, then ones to download."""
    if wanted:
        yield from _find(str(Path(wanted).absolute()) if os.path.exists(wanted) else wanted)
        return
    for request in release.pythons:
        yield from _find(request)
    version = release.python_names[0]
    if _uv("python", "install", "--no-bin", "--no-registry", version).returncode == 0:
        yield from _find(release.pythons[0])
    if conda := shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda"):
        say("That download failed, so Python comes from conda-forge.")
        # One level down, as conda refuses a folder that holds our marker.
        home = cache_folder() / f"python-{version}" / "conda"
        _empty(home.parent)
        create = [conda, "create", "--yes", "--quiet", "--prefix", str(home), "--channel", "conda-forge"]
        if subprocess.run([*create, f"python={version}"], stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode == 0:
            yield str(python_in(home))


def _find(request: str) -> Iterator[str]:
    """Yields the path of an installed Python that fits uv's `request`, if there is one."""
    # pyenv hides the versions that are not active, and ours may not be on PATH.
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    more = [Path(sys.base_prefix), Path(sys.base_prefix, "bin"), *pyenv.glob("versions/3.*/bin")]
    path = os.pathsep.join([os.environ.get("PATH", ""), *map(str, more)])
    found = _uv("python", "find", "--system", "--no-project", request, quiet=True, path=path)
    if found.returncode == 0:
        yield found.stdout.strip()


def _uv(*arguments: str, quiet: bool = False, path: str | None = None) -> "subprocess.CompletedProcess[str]":
    """Runs uv with these arguments. `quiet` captures its output, and `path` replaces PATH."""
    environment = dict(os.environ)
    if path:
        environment["PATH"] = path
    return subprocess.run(
        [find_uv_bin(), *arguments],
        cwd=cache_folder(),
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=quiet,
        encoding="utf-8",
        errors="replace",
    )

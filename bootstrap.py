"""Sets up a clone with nothing but Python, and then runs the demo or the tests.

    python bootstrap.py demo
    python bootstrap.py test [--slow] [pytest's arguments]
    python bootstrap.py install
    python bootstrap.py install-dev

`install-dev` adds the tools for tests and linting.
Everything goes into `.venv` here, and the trainers into your cache folder. No system package is touched.
"""

import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
SCRIPTS = ENVIRONMENT / ("Scripts" if sys.platform == "win32" else "bin")
PYTHON = SCRIPTS / ("python.exe" if sys.platform == "win32" else "python")
# Not through `setup`, which would change the default trainer of someone who has chosen one.
BUILD_TRAINERS = """
import sys
from mla_watch.launch.install import venv as environment
from mla_watch.launch.install import installed
for release in installed.RELEASES.values() if "--slow" in sys.argv else [installed.NEWEST]:
    environment.build(print, release=release)
"""


def run(*command: "str | Path") -> int:
    """Runs a command to its end, Ctrl+C or not, and returns its exit code."""
    with subprocess.Popen(command, cwd=ROOT) as process:
        while True:
            try:
                return process.wait()
            except KeyboardInterrupt:
                # The child got it too, and may be saving a model.
                continue


def must(*command: "str | Path") -> None:
    """Runs a command, and exits if it fails."""
    if code := run(*command):
        sys.exit(f"This failed with exit code {code}; the lines above say why: {' '.join(map(str, command))}")


def succeeds(*command: "str | Path") -> bool:
    return subprocess.run(command, capture_output=True).returncode == 0


def install(lock_file: str) -> None:
    """Makes `.venv`, and installs the locked packages and this clone into it."""
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, symlinks=sys.platform != "win32")
    if not succeeds(PYTHON, "-m", "uv", "--version"):
        # Debian's Python comes without ensurepip, but its pip can install into another environment.
        if succeeds(PYTHON, "-m", "ensurepip"):
            must(PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv")
        elif succeeds(sys.executable, "-m", "pip", "--version"):
            must(sys.executable, "-m", "pip", "--python", PYTHON, "install", "--quiet", "uv")
        else:
            sys.exit("This Python has neither pip nor ensurepip. On Debian or Ubuntu, install python3-venv.")
    uv_install = (PYTHON, "-m", "uv", "pip", "install", "--quiet", "--python", PYTHON, "--compile-bytecode")
    # uv cannot replace itself while it runs on Windows, so the lock files leave it out.
    must(*uv_install, "--requirement", lock_file, "--editable", ".")


def main(task: str = "", *arguments: str) -> int:
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("mla-watch needs Python 3.10 or later.")
    if task not in ("demo", "test", "install", "install-dev"):
        sys.exit(__doc__)
    print(f"Installing mla-watch into {ENVIRONMENT}", flush=True)
    install("requirements-dev.lock" if task in ("test", "install-dev") else "requirements.lock")
    if task == "test":
        must(PYTHON, "-c", BUILD_TRAINERS, *arguments)
        # The tests start mla-watch many times, and under PYTHONDONTWRITEBYTECODE each start would compile it anew.
        must(PYTHON, "-m", "compileall", "-q", "mla_watch")
        # Many tests wait for a trainer or a timeout, so three workers keep two cores busy.
        return run(PYTHON, "-m", "pytest", "--numprocesses=3", *arguments)
    code = run(PYTHON, "-m", "mla_watch", "demo", *arguments) if task == "demo" else 0
    activate = r".venv\Scripts\activate" if sys.platform == "win32" else "source .venv/bin/activate"
    print(f"\nTo have `mla-watch` in this terminal: {activate}")
    return code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

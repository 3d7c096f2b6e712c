"""What the benchmarks of games share: building the games, training cases, and reading the alerts."""

import argparse
import contextlib
import hashlib
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections import ChainMap
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, Protocol

import yaml

import mla_watch as package
from mla_watch.launch.install.trainer import find_trainer
from mla_watch.model.errors import MlaWatchError
from mla_watch.rules.catalog import all_rules
from mla_watch.rules.rule import Question
from mla_watch.system.cache import cache_folder
from mla_watch.system.ports import free_ports

# numpy is the trainer's own version, as the game also imports the trainer's protocol.
PACKAGES = ["gymnasium==1.1.1", "box2d==2.3.10", "pygame==2.6.1", "mujoco==3.2.7", "imageio==2.38.0", "numpy==1.23.5"]
PACKAGES += ["minigrid==3.0.0", "pettingzoo==1.25.0", "mpe2==0.0.1", "pymunk==6.11.1", "scipy==1.11.4"]
PACKAGES += ["flappy-bird-gymnasium==0.4.0"]
GAME_RULES = {rule.id for rule in all_rules().values() if rule.question is Question.GAME}
HERE = Path(__file__).resolve().parent
# For a shell: where a game finds `games`, and the practice game's engine that it runs on.
GAMES_PATH = "PYTHONPATH=" + shlex.quote(f"{HERE}:{HERE.parent}")
COMMAND = [sys.executable, "-m", "mla_watch"]
LAUNCH: dict[str, Any] = {
    # A view and no copy, as the data folder is set later.
    "env": ChainMap({"OMP_NUM_THREADS": "1"}, os.environ),
    # `-m` looks here first, so the command is the same mla-watch as the one that was imported.
    "cwd": Path(package.__file__).parents[1],
}

Behavior = dict[str, Any]


class Case(Protocol):
    """One run of a benchmark."""

    name: str
    seed: int
    # The step at which Ctrl+C is pressed.
    stop_at: int | None

    def config(self) -> dict[str, Any]: ...
    def game_flags(self) -> list[str]: ...


def build_game() -> Path:
    """The games get an environment of their own, which reads the trainer's packages and never changes them."""
    home = cache_folder() / "gym-game"
    trainer = find_trainer("1.1.0").python
    python = home / "bin" / "python"
    uv = [sys.executable, "-m", "uv", "--quiet"]
    if not python.exists():
        subprocess.run([*uv, "venv", "--python", trainer, home], check=True)
    subprocess.run([*uv, "pip", "install", "--python", python, *PACKAGES], check=True)
    (site_packages(python) / "trainer.pth").write_text(f"{site_packages(trainer)}\n", encoding="utf-8")
    # One for each checkout, as they share the environment.
    game = home / f"game-{hashlib.sha256(bytes(HERE)).hexdigest()[:8]}.x86_64"
    variables = f"{GAMES_PATH} MUJOCO_GL=disable SDL_VIDEODRIVER=dummy SDL_AUDIODRIVER=dummy"
    # SDL would swallow the signal that ends the game, and the warnings of libraries would go to its log.
    variables += " SDL_NO_SIGNAL_HANDLERS=1 PYGAME_HIDE_SUPPORT_PROMPT=1 PYTHONWARNINGS=ignore"
    game.write_text(f'#!/bin/sh\n{variables} exec {shlex.quote(str(python))} -m games "$@"\n', encoding="utf-8")
    game.chmod(0o755)
    return game


def site_packages(python: Path) -> Path:
    code = "import sysconfig; print(sysconfig.get_path('purelib'))"
    return Path(subprocess.check_output([python, "-c", code], text=True).strip())


def mla_watch(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, **LAUNCH)


def is_trained(case: Case, folder: Path) -> bool:
    return (folder / f"{case.name}.txt").exists()


def has_reached(run: Path, step: int, since: float) -> bool:
    """Whether the run has logged that step since that time."""
    with contextlib.suppress(MlaWatchError):
        series = package.load_run(run).series("entropy")
        return bool(series.steps[-1] >= step and series.wall_times[-1] > since)
    return False


def train(case: Case, game: Path, folder: Path, more: Sequence[str] = ()) -> None:
    """Train a case. Its output is kept under its name if it went as planned."""
    config = folder / f"{case.name}.yaml"
    output = folder / f"{case.name}.failed.txt"
    config.write_text(yaml.safe_dump(case.config()), encoding="utf-8")
    flags = [f"--run-id={case.name}", f"--results-dir={folder}", f"--seed={case.seed}", "--force", "--no-lint"]
    flags += [*more, "--trainer=1.1.0", f"--env={game}", f"--base-port={free_ports(1)}"]
    flags += ["--env-args", *case.game_flags()]
    start = time.time()
    is_stopped = False
    with output.open("wb") as file:
        streams = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
        process = subprocess.Popen([*COMMAND, "train", str(config), *flags], **streams, **LAUNCH)
    while case.stop_at and not is_stopped and process.poll() is None:
        time.sleep(0.5)
        is_stopped = has_reached(folder / case.name, case.stop_at, since=start)
        if is_stopped:
            process.send_signal(signal.SIGINT)
    # A failed run is tried again the next time.
    if process.wait() == 0 and is_stopped == bool(case.stop_at):
        output.replace(folder / f"{case.name}.txt")
    print(f"{case.name}: exit code {process.returncode} after {time.time() - start:.0f} s", file=sys.stderr, flush=True)


def check(cases: Sequence[Case], folder: Path) -> dict[str, Behavior]:
    """Each trained case's behavior, from `check --json`."""
    paths = [str(folder / case.name) for case in cases if is_trained(case, folder)]
    if not paths:
        return {}
    done = mla_watch("check", *paths, "--json")
    if not done.stdout:
        sys.exit(done.stderr)
    runs = json.loads(done.stdout)["runs"]
    behaviors = {run["run_id"]: behavior for run in runs for behavior in run["behaviors"]}
    # A rule that crashed accuses nobody, which must not pass for a good result.
    crashed = {name: behavior["failed_rules"] for name, behavior in behaviors.items() if behavior["failed_rules"]}
    if crashed:
        sys.exit(f"Rules crashed: {crashed}")
    return behaviors


def warnings_of(behavior: Behavior) -> dict[str, int]:
    """The first step at which each rule warned."""
    alerts = sorted(behavior["alerts"], key=lambda alert: -alert["fired_step"])
    return {alert["rule"]: alert["fired_step"] for alert in alerts if alert["severity"] != "note"}


def leading_alert(behavior: Behavior) -> dict[str, Any] | None:
    """The alert of the rule that the verdict names as the cause."""
    own = [alert for alert in behavior["alerts"] if alert["rule"] == behavior["verdict"]["cause"]]
    return min(
        own,
        key=lambda alert: (alert["resolved_step"] is not None, alert["severity"] == "note", alert["rank"]),
        default=None,
    )


def listed(fired: dict[str, int], rules: set[str]) -> str:
    return ", ".join(f"`{rule}` at {fired[rule]:,}" for rule in sorted(rules)) or "none"


def trainers_reward(run: Path) -> dict[str, float] | None:
    """Its `min` and last `value`, from the trainer's own file, so that mla-watch does not mark its own work."""
    gauges = json.loads((run / "run_logs" / "timers.json").read_text(encoding="utf-8"))["gauges"]
    endings = ("GroupCumulativeReward.mean", ".CumulativeReward.mean")
    return next((gauge for ending in endings for name, gauge in gauges.items() if name.endswith(ending)), None)


def main(
    description: str,
    all_cases: Sequence[Case],
    judge: Callable[[Any, Path], bool],
    prepare: Callable[[Any, Path], list[str]] = lambda case, folder: [],
) -> int:
    """Train the cases that are missing, and judge all.

    `prepare` writes what a case needs before it is trained, and returns more flags for `train`.
    """
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--keep", type=Path, help="keep the runs here, and reuse those that are there")
    parser.add_argument("--only", action="append", metavar="GLOB", help=f"such as {all_cases[0].name}; repeatable")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--judge-only", action="store_true", help="train nothing, and leave out what is not trained")
    options = parser.parse_args()
    # A shell's background job ignores Ctrl+C, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        cases = [case for case in all_cases if any(fnmatch(case.name, glob) for glob in options.only or ["*"])]
        if options.judge_only:
            cases = [case for case in cases if is_trained(case, folder)]
        if not cases:
            parser.error("No case is left. Check --only and --keep.")
        missing = [case for case in cases if not is_trained(case, folder)]
        if missing:
            game = build_game()
            list(pool.map(lambda case: train(case, game, folder, prepare(case, folder)), missing))
        return int(not judge(cases, folder))

"""Starts the practice game, and sees to it that no game outlives its trainer."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

from .hook import TRAINER, WORKER, Hook, Settings

POLL_SECONDS = 0.2

games: list[subprocess.Popen[bytes]] = []


def track_games(settings: Settings) -> None:
    """Remember each game that starts. The practice game starts here, as it is no .exe or .app."""
    from mlagents_envs import env_utils

    launch_build = env_utils.launch_executable
    practice_flags = settings["practice"]

    def launch(file_name: str, args: list[str]) -> subprocess.Popen[bytes]:
        if practice_flags is None:
            games.append(launch_build(file_name, args))
        else:
            script = Path(__file__).parents[1] / "play.py"
            games.append(subprocess.Popen([sys.executable, str(script), *practice_flags, *args]))
        return games[-1]

    env_utils.launch_executable = launch


def end_games_before_workers(settings: Settings) -> None:
    """Patch `Process.terminate` so that a worker first gets a moment to kill its game.

    The trainer terminates a worker whose game hangs, and that game would live on.
    """
    terminate = multiprocessing.Process.terminate
    marker = Path(settings["closing_file"])

    def after_its_game(worker: multiprocessing.Process) -> None:
        with contextlib.suppress(OSError):
            marker.touch()
        worker.join(10 * POLL_SECONDS)
        terminate(worker)

    multiprocessing.Process.terminate = after_its_game  # type: ignore[method-assign, assignment]


def end_with_trainer(marker: Path) -> None:
    """In a worker: when the trainer is killed, end the game too, or both would hold the port for ever."""
    while True:
        # None until the worker has started up.
        trainer = multiprocessing.parent_process()
        if trainer is not None and (not trainer.is_alive() or marker.exists()):
            break
        time.sleep(POLL_SECONDS)
    for game in games:
        game.kill()
    os._exit(1)


def watch_trainer(settings: Settings) -> None:
    """Start the thread that ends this worker and its game when the trainer dies or asks for that."""
    threading.Thread(target=end_with_trainer, args=[Path(settings["closing_file"])], daemon=True).start()


GAMES = Hook(
    "games",
    purpose="Keeps track of each game, and starts the practice game",
    loss="A game may stay open after training, and the practice game cannot start.",
    attach=track_games,
    targets=(
        "mlagents_envs.env_utils:launch_executable",
        # The caller must look it up in its module, or it would keep the original.
        "mlagents_envs.environment:env_utils.launch_executable",
    ),
    runs_in=(TRAINER, WORKER),
)
HUNG_GAMES = Hook(
    "hung-games",
    purpose="Ends a frozen game before its worker is ended",
    loss="A frozen game may stay open after training.",
    attach=end_games_before_workers,
    targets=("mlagents.trainers.subprocess_env_manager:Process.terminate",),
)
ORPHANS = Hook(
    "orphans",
    purpose="Ends a worker and its game if the trainer is killed",
    loss="If the trainer is killed, its game may stay open and hold the port.",
    attach=watch_trainer,
    runs_in=(WORKER,),
)

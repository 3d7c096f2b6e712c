"""Follows a process that plays a game and writes its results as lines, for `evaluate` and `playtest`."""

from collections.abc import Generator
from pathlib import Path

from mla_watch.launch.failures.game_log import GameLog

from .output import TrainerOutput
from .trainer_process import TrainerProcess

POLL_SECONDS = 0.1


def new_lines(
    results: Path, process: TrainerProcess, output: TrainerOutput, game_log: GameLog
) -> Generator[list[str], None, None]:
    """At each poll, the whole lines that `results` has gained. Closing this early kills the process."""
    try:
        with results.open(encoding="utf-8") as file:
            unfinished = ""
            has_ended = False
            while not has_ended:
                has_ended = process.wait(POLL_SECONDS)
                output.read(has_ended)
                game_log.poll(at_once=has_ended)
                *lines, unfinished = (unfinished + file.read()).split("\n")
                yield lines
    finally:
        if not process.has_ended:
            process.kill()
        process.reap()

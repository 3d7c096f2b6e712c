"""Runs the experiments in the trainer's Python, and collects what they measured."""

import contextlib
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mla_watch import in_trainer
from mla_watch.launch.failures.explain import explain
from mla_watch.launch.failures.game_log import GameLog
from mla_watch.launch.install.trainer import Trainer
from mla_watch.launch.process.control_dir import ControlDir
from mla_watch.launch.process.output import TrainerOutput
from mla_watch.launch.process.polling import new_lines
from mla_watch.launch.process.prompts import timeout_of
from mla_watch.launch.process.signals import StopRequests
from mla_watch.launch.process.trainer_process import TrainerProcess
from mla_watch.launch.project_reading import Reading
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.playtest import Measures
from mla_watch.model.words import in_full
from mla_watch.system.stored import parse_record

from .plan import Game

ENTRY = Path(in_trainer.__file__).with_name("run_playtest.py")


@dataclass(frozen=True)
class Listener:
    say: Callable[[str], None]
    # What is being tried, and the share of the whole that is done.
    progress: Callable[[str, float], None]


@dataclass(frozen=True)
class Played:
    measures: Measures | None
    # Why the play ended early, if that was no wish of the user's.
    failure: str = ""


def play(
    game: Game,
    plan: dict[str, Any],
    trainer: Trainer,
    requests: StopRequests,
    listener: Listener,
    reading: Callable[[], Reading],
) -> Played:
    if trainer.python is None:
        raise MlaWatchError(f"`playtest` needs the trainer's Python, and {trainer} hides it. Give it to --trainer.")
    options, results, project = game.options, Path(plan["results_file"]), plan["unity_log"]["project"]
    Path(plan["unity_log"]["run_logs"]).mkdir(parents=True)
    results.touch()
    control_dir, game_log = ControlDir(options.folder), GameLog(options, project and Path(project))
    control_dir.folder = results.parent
    practice = game.practice.game_flags(game.step) if game.practice else None
    process = TrainerProcess(
        trainer,
        [],
        control_dir,
        control_dir.output,
        practice,
        True,
        True,
        {"playtest": plan},
        entry=ENTRY,
        listen=options.listen,
    )
    output, requests.on_request = TrainerOutput(control_dir.output), process.request_stop
    measures, was_prompted = None, False
    with contextlib.closing(new_lines(results, process, output, game_log)) as polls:
        for lines in polls:
            for line in map(json.loads, lines):
                if "ending" in line:
                    measures = parse_record(Measures, line)
                else:
                    listener.progress(line["doing"], line["done"])
            if output.is_listening and not options.game and not was_prompted:
                was_prompted = True
                listener.say(f"Press Play in the Unity Editor now. It gives up after {timeout_of(options)}.")
            if requests.reason:
                _stop(process, is_playing=output.has_connected)
    if (measures and measures.ending != "failed") or requests.reason:
        return Played(measures)
    failure = explain(options, output, game_log, process.exit_code or 1, game.practice is not None, reading())
    lines = [failure.cause, *failure.evidence, failure.fix, f"The logs are in {results.parent}."]
    return Played(measures, "\n".join(in_full(lines)))


def _stop(process: TrainerProcess, is_playing: bool) -> None:
    """A game that has not connected has nothing to report, and its wait cannot always be interrupted."""
    process.request_stop()
    if not is_playing and time.monotonic() - (process.stop_requested_at or 0) > 1:
        process.kill()

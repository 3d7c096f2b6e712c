"""Runs the experiments in the trainer's Python, and collects what they measured."""

import contextlib
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mla_watch.launch.failures.explain import explain
from mla_watch.launch.failures.game_log import GameLog
from mla_watch.launch.install.trainer import Trainer
from mla_watch.launch.plan import LaunchPlan
from mla_watch.launch.process.control_dir import ControlDir
from mla_watch.launch.process.output import TrainerOutput
from mla_watch.launch.process.polling import new_lines
from mla_watch.launch.process.prompts import timeout_of
from mla_watch.launch.process.signals import StopRequests
from mla_watch.launch.process.trainer_process import TrainerProcess
from mla_watch.launch.project_reading import Reading
from mla_watch.launch.start import start_experiments
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.playtest import Measures
from mla_watch.model.words import in_full
from mla_watch.system.stored import parse_record


@dataclass(frozen=True)
class Played:
    """What came of the experiments."""

    measures: Measures | None
    # Why the play ended early, if that was no wish of the user's.
    failure: str = ""


def play(
    plan: LaunchPlan,
    experiments: dict[str, Any],
    trainer: Trainer,
    requests: StopRequests,
    say: Callable[[str], None],
    progress: Callable[[str, float], None],
    read_project: Callable[[], Reading],
) -> Played:
    """Starts the experiments, and follows them until they have ended. The project is read to explain a failure."""
    if trainer.python is None:
        raise MlaWatchError(f"`playtest` needs the trainer's Python, and {trainer} hides it. Give it to --trainer.")
    options = plan.options
    (options.folder / "run_logs").mkdir(parents=True)
    results = Path(experiments["results_file"])
    results.touch()
    control_dir = ControlDir.temporary(results.parent)
    game_log = GameLog(options, plan.project)
    process = start_experiments(plan, trainer, control_dir, experiments)
    output = TrainerOutput(control_dir.output)
    requests.on_request = process.request_stop
    measures = None
    was_prompted = False
    with contextlib.closing(new_lines(results, process, output, game_log)) as polls:
        for lines in polls:
            for line in map(json.loads, lines):
                if "ending" in line:
                    measures = parse_record(Measures, line)
                else:
                    progress(line["doing"], line["done"])
            if output.is_listening and not options.game and not was_prompted:
                was_prompted = True
                say(f"Press Play in the Unity Editor now. It gives up after {timeout_of(options)}.")
            if requests.reason:
                _stop(process, is_playing=output.has_connected)
    if (measures and measures.ending != "failed") or requests.reason:
        return Played(measures)
    failure = explain(
        options,
        output,
        game_log,
        exit_code=process.exit_code or 1,
        is_practice=bool(plan.practice),
        project=read_project(),
        listen=plan.flags.listen,
    )
    lines = [failure.cause, *failure.evidence, failure.fix, f"The logs are in {results.parent}."]
    return Played(measures, "\n".join(in_full(lines)))


def _stop(process: TrainerProcess, is_playing: bool) -> None:
    """Asks the experiments to stop, and kills them after a second if the game has not connected.

    A game that has not connected has nothing to report, and its wait cannot always be interrupted.
    """
    process.request_stop()
    if not is_playing and time.monotonic() - (process.stop_requested_at or 0) > 1:
        process.kill()

"""How one launch ended. The trainer's exit code alone does not say: it is 0 after Ctrl+C, with or without a model."""

import os

from mla_watch.failure import Failure
from mla_watch.watching.diagnose import Diagnosis, diagnosis_of

from .attempt import Attempt
from .failures.explain import explain
from .job import Ending, Result
from .process.signals import Stop

HUNG = Stop("a hang", exit_code=1)
THREAD_DIED = Stop("an error in the trainer", exit_code=1)
HANG = Failure("Training hung.", "Look for an endless loop in the game, and at its log in `run_logs`.", is_passing=True)


def result_of(launch: Attempt, request: str | None, stop: Stop | None, is_practice: bool) -> Result:
    """`request` is who asked from outside, and `stop` a condition that was met."""
    process, output, folder = launch.process, launch.output, launch.folder
    was_asked = bool(request or stop)
    code = 0 if process.was_killed and not output.has_connected else process.exit_code
    left_play_mode = launch.left_play_mode
    ending: Ending
    reason, failure = request, None
    if output.dead_thread:
        code = code or THREAD_DIED.exit_code
        ending, failure = "failed", explain(launch.options, output, code, is_practice)
    elif stop is HUNG and not request:
        ending, failure, code = "failed", HANG, code or HUNG.exit_code
    elif code and not (process.was_killed and was_asked) and not left_play_mode:
        ending, failure = "failed", explain(launch.options, output, code, is_practice)
    elif stop and stop is not HUNG:
        ending, reason, code = "stopped", stop.reason, code or stop.exit_code
    elif output.was_interrupted or left_play_mode or (request and not launch.watch.is_complete):
        ending, reason = "interrupted", request or ("leaving Play mode" if left_play_mode else None)
    else:
        ending = "finished"

    diagnoses: list[Diagnosis] = []
    launch.guarded("Summing up", lambda: diagnoses.append(diagnosis_of(launch.watch, ending == "failed")))
    # Then the folder is that of another trainer, which began at the same moment.
    lost_race = any("Previous data from this run ID was found" in line for line in output.last_lines)
    is_free = (
        ending != "finished" and not launch.is_training and not lost_race and folder.remove_if_stub(output.path.parent)
    )
    if not lost_race:
        launch.guarded("Putting back the run's status", folder.restore_if_unused)
    return Result(
        launch.options.run_id,
        ending,
        code,
        folder.log if os.path.isfile(folder.log) else output.path,
        reason,
        tuple(folder.new_models()),
        () if is_free else launch.best_models(),
        None if is_free else next(iter(diagnoses), None),
        failure,
        is_free,
    )

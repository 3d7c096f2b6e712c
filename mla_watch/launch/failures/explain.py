"""Works out from the trainer's last words why it failed."""

import re
from dataclasses import replace

from mla_watch.launch.process.hook_facts import UnfitWeights
from mla_watch.launch.process.output import TrainerOutput
from mla_watch.launch.process.tracebacks import START, Raised, decisive_line
from mla_watch.launch.project_reading import Reading
from mla_watch.model.failure import Failure
from mla_watch.sources.config.run_options import RunOptions

from .failed_run import FailedRun
from .from_hooks import stopped_by_hook
from .game_log import GameLog
from .known import CAUSES, CHANGED_NETWORK, LAST_RESORTS, LESS_MEMORY, LESS_MEMORY_IN_TRAINING, NO_SUCH_BUILD, Causes
from .lookups import lacks_permission

# An exit code above this is that of a signal.
SIGNALLED = 128
KILLED = SIGNALLED + 9
# With no traceback, this many lines are searched.
LAST_WORDS = 30
WAS_KILLED = Failure(
    "The trainer was killed.",
    f"If it was not you, the system ran out of memory. {LESS_MEMORY}",
    is_passing=True,
    training_fix=LESS_MEMORY_IN_TRAINING,
    resume_fix="It had no chance to save, so --resume goes on from the last checkpoint.",
)


def explain(
    options: RunOptions,
    output: TrainerOutput,
    game_log: GameLog,
    exit_code: int,
    is_practice: bool,
    project: Reading | None = None,
    listen: str | None = None,
) -> Failure:
    """The cause and fix for a trainer that has ended badly. `listen` is the value of --listen."""
    failed = FailedRun(options, output, game_log, is_practice, project=project or Reading(), listen=listen)
    if dead := output.dead_thread:
        failure = _look_up(CAUSES, dead.text, failed) or _unknown([dead.line], output, exit_code)
        return replace(failure, evidence=failure.evidence or (dead.line,))
    if stopped := stopped_by_hook(output, options):
        return stopped
    if exit_code == KILLED:
        return WAS_KILLED
    lines = list(output.last_lines)
    starts = [index for index, line in enumerate(lines) if START in line] or [-LAST_WORDS]
    last_traceback = "\n".join(lines[starts[-1] :])
    all_tracebacks = "\n".join(lines[starts[0] :])
    # Earlier warnings and tracebacks may be about trouble that it got over, so the last words count first.
    return (
        _look_up(CAUSES, last_traceback, failed)
        or _look_up(CAUSES, all_tracebacks, failed)
        or _look_up(LAST_RESORTS, last_traceback, failed)
        or _unknown(lines, output, exit_code)
    )


def refused_weights(output: TrainerOutput) -> bool:
    """Whether the trainer was stopped before it began, as its network does not fit the saved weights."""
    return output.last_fact(UnfitWeights) is not None


def is_missing_build(options: RunOptions, output: TrainerOutput) -> bool:
    """Whether the trainer failed because --env names no build."""
    return any(re.search(NO_SUCH_BUILD, line) for line in output.last_lines) and not lacks_permission(options)


def news_of(raised: Raised, options: RunOptions, output: TrainerOutput, game_log: GameLog, is_practice: bool) -> str:
    """What to say of an exception that has just been printed. If it ends the run, the fix comes with the result."""
    known = _look_up(CAUSES, raised.text, FailedRun(options, output, game_log, is_practice))
    who = "The trainer's learning thread died of" if raised.ends_training else "The trainer reports"
    news = f"{who} {raised.line}"
    return known.cause + " " + news if known else news


def hint_for(line: str) -> str | None:
    """What a warning means, where the trainer goes on after it."""
    return f"{CHANGED_NETWORK.cause} {CHANGED_NETWORK.fix}" if "Failed to load for module" in line else None


def _look_up(causes: Causes, text: str, failed: FailedRun) -> Failure | None:
    """The failure of the first cause whose pattern is found in `text`, or None."""
    for pattern, cause in causes:
        if match := re.search(pattern, text):
            return cause(failed, match) if callable(cause) else cause
    return None


def _unknown(lines: list[str], output: TrainerOutput, exit_code: int) -> Failure:
    """The failure to report when no known cause matches, with the trainer's most telling line."""
    return Failure(
        "The trainer failed in a way that mla-watch does not know.",
        "Its full output is in the file below. `mla-watch doctor` checks the install.",
        evidence=(decisive_line(lines) or f"It printed nothing, and exited with {exit_code}.",),
        is_passing=output.has_connected or exit_code > SIGNALLED,
    )

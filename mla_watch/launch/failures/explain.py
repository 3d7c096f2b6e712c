"""Works out from the trainer's last words why it failed."""

import re
from dataclasses import replace

from mla_watch.launch.process.output import TrainerOutput
from mla_watch.launch.process.tracebacks import START, Raised, decisive_line
from mla_watch.launch.project_reading import Reading
from mla_watch.model.failure import Failure
from mla_watch.sources.config.run_options import RunOptions

from .game_log import GameLog
from .known import CAUSES, CHANGED_NETWORK, LAST_RESORTS, LESS_MEMORY, LESS_MEMORY_IN_TRAINING, UNFIT_WEIGHTS, Causes
from .lookups import FailedRun

KILLED = 128 + 9


def explain(
    options: RunOptions,
    output: TrainerOutput,
    game_log: GameLog,
    exit_code: int,
    is_practice: bool,
    project: Reading | None = None,
) -> Failure:
    lines = list(output.last_lines)
    if dead := output.dead_thread:
        failure = _look_up(CAUSES, dead.text, options, output, game_log, is_practice) or _unknown(
            [dead.line], output, exit_code
        )
        return replace(failure, evidence=failure.evidence or (dead.line,))
    if unfit := re.search(UNFIT_WEIGHTS, "\n".join(lines)):
        return _unfit(unfit[1].rstrip("."), options)
    if exit_code == KILLED:
        return Failure(
            "The trainer was killed.",
            f"If it was not you, the system ran out of memory. {LESS_MEMORY}",
            is_passing=True,
            training_fix=LESS_MEMORY_IN_TRAINING,
            resume_fix="It had no chance to save, so --resume goes on from the last checkpoint.",
        )
    # Earlier warnings and tracebacks may be about trouble that it got over, so the last words count first.
    starts = [index for index, line in enumerate(lines) if START in line] or [max(0, len(lines) - 30)]
    for causes, start in ((CAUSES, starts[-1]), (CAUSES, starts[0]), (LAST_RESORTS, starts[-1])):
        if known := _look_up(causes, "\n".join(lines[start:]), options, output, game_log, is_practice, project):
            return known
    return _unknown(lines, output, exit_code)


def refused_weights(output: TrainerOutput) -> bool:
    return any(re.search(UNFIT_WEIGHTS, line) for line in output.last_lines)


def news_of(raised: Raised, options: RunOptions, output: TrainerOutput, game_log: GameLog, is_practice: bool) -> str:
    """For an exception that has just been printed. If it ends the run, the fix comes with the result."""
    known = _look_up(CAUSES, raised.text, options, output, game_log, is_practice)
    who = "The trainer's learning thread died of" if raised.ends_training else "The trainer reports"
    news = f"{who} {raised.line}"
    return known.cause + " " + news if known else news


def hint_for(line: str) -> str | None:
    """For a warning of a trainer that goes on."""
    return f"{CHANGED_NETWORK.cause} {CHANGED_NETWORK.fix}" if "Failed to load for module" in line else None


def _unfit(change: str, options: RunOptions) -> Failure:
    undo = "Put back the old observations, actions and `network_settings`."
    if options.resume:
        return Failure(
            f"The network no longer fits the saved weights: {change}. Nothing was overwritten.",
            f"{undo} Or train a new network: leave out --resume, and choose another --run-id.",
        )
    source = "--initialize-from" if options.config.section("checkpoint_settings").get("initialize_from") else ""
    return Failure(
        f"The network does not fit the weights that it was to start from: {change}.",
        f"{undo} Or train a new network: leave out {source or '--initialize-from or `init_path`'}. "
        "To load only what fits, add --no-lint.",
    )


def _look_up(
    causes: Causes,
    text: str,
    options: RunOptions,
    output: TrainerOutput,
    game_log: GameLog,
    is_practice: bool,
    project: Reading | None = None,
) -> Failure | None:
    for pattern, cause in causes:
        if match := re.search(pattern, text):
            failed = FailedRun(options, output, game_log, is_practice, match, project or Reading())
            return cause(failed) if callable(cause) else cause
    return None


def _unknown(lines: list[str], output: TrainerOutput, exit_code: int) -> Failure:
    line = decisive_line(lines)
    return Failure(
        "The trainer failed in a way that mla-watch does not know.",
        "Its full output is in the file below. `mla-watch doctor` checks the install.",
        (line or f"It printed nothing, and exited with {exit_code}.",),
        is_passing=output.has_connected or exit_code > 128,
    )

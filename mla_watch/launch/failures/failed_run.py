"""All that there is to go by in explaining a failure."""

import re
from dataclasses import dataclass, field

from mla_watch.launch.process.output import TrainerOutput
from mla_watch.launch.process.tracebacks import decisive_line
from mla_watch.launch.project_reading import Reading
from mla_watch.sources.config.run_options import RunOptions

from .game_log import GameLog

# What a known cause's pattern matched. Its `string` is the part of the trainer's output that was searched.
Match = re.Match[str]


@dataclass(frozen=True)
class FailedRun:
    """A launch that has failed. `listen` is the value of --listen."""

    options: RunOptions
    output: TrainerOutput
    game_log: GameLog
    is_practice: bool
    project: Reading = field(default_factory=Reading)
    listen: str | None = None


def trainers_line(match: Match) -> str:
    """The line of the trainer's output to quote as evidence: the last that names an error, or else its last."""
    return decisive_line(match.string.splitlines())

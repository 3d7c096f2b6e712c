"""The exit codes that scripts rely on. `train` also passes on the trainer's own."""

from enum import IntEnum


class ExitCode(IntEnum):
    OK = 0
    # An open warning, a trainer that fails, or a sweep with no ranking.
    PROBLEM = 1
    BAD_USAGE = 2
    STOPPED_BY_ALERT = 3
    INTERRUPTED = 130

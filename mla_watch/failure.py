"""Why a trainer failed, or will."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Failure:
    cause: str
    fix: str
    # Lines from the trainer's or the game's own log.
    evidence: tuple[str, ...] = ()
    # Whether the same command may well work a second time.
    is_passing: bool = False

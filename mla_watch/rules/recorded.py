"""A recording of play, as the rules on the game see it."""

from dataclasses import dataclass

from mla_watch.model.logs.inspection import Inspection
from mla_watch.model.project.running import NO_NAMES, Names


@dataclass(frozen=True)
class RecordedPlay:
    """The inspection of one recording.

    Few rules check it: tests that lean on sampled actions, or on failed episodes, say nothing of skilled play.
    """

    inspection: Inspection
    # Whether the behavior that trains on it has `normalize` on.
    normalize: bool = False
    names: Names = NO_NAMES

"""What a run's launch records say of it: the user's note, and the version of the game."""

import math
from collections.abc import Sequence

from mla_watch.runs.models.ownership import run_began
from mla_watch.runs.records.game import GameRecord
from mla_watch.runs.records.journal import read_journal
from mla_watch.runs.records.launch import LaunchRecord
from mla_watch.runs.records.project import ProjectRecord, read_project_record
from mla_watch.sources.config.trainer_config import TrainerConfig

from .follow import RunWatch


def note_of(watch: RunWatch) -> str | None:
    """The user's latest --note, so that a resume with no note keeps it."""
    return next((launch.note for launch in reversed(_own_launches(watch)) if launch.note.strip()), None)


def game_of(watch: RunWatch) -> GameRecord | None:
    """The build and the state of git at the last launch."""
    launches = _own_launches(watch)
    return launches[-1].game if launches else None


def stored_project(watch: RunWatch) -> ProjectRecord | None:
    """The Unity project, as the last launch that trained found it."""
    trained = [launch for launch in _own_launches(watch) if not _only_plays(launch)]
    return read_project_record(watch.run.path, trained[-1].started) if trained else None


def has_own_launches(watch: RunWatch) -> bool:
    return bool(_own_launches(watch))


def _only_plays(launch: LaunchRecord) -> bool:
    """Whether the launch ran in inference mode, and so trained nothing."""
    # The trainer takes abbreviations.
    is_typed = any(word.startswith("--inf") for word in launch.arguments)
    return is_typed or bool(TrainerConfig(launch.config).section("checkpoint_settings").get("inference"))


def _own_launches(watch: RunWatch) -> Sequence[LaunchRecord]:
    """The launches that made the log which is there now.

    The bare trainer's --force leaves our records in place. They then end before the log begins.
    """
    launches = watch.resolver.launches
    if not launches:
        return ()
    last = next(reversed(read_journal(watch.run.path)), None)
    began = min(map(run_began, watch.behaviors), default=0)
    has_ended_before = last and last.kind == "end" and launches[-1].started <= last.time < began < math.inf
    return () if has_ended_before else launches

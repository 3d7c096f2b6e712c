"""Tells a run's own checkpoints from those that a run replaced by --force left in its folder.

Only what files hold counts. Their modification times change when a run is copied or unzipped.
"""

import math

from mla_watch.runs.follow import BehaviorWatch
from mla_watch.sources.logs.tail import created_at, event_files

from .files import LATEST, Checkpoint, checkpoints_in, fingerprint, is_whole
from .status_file import listed_checkpoints, read_status


def run_began(watch: BehaviorWatch) -> float:
    """By the name of its first log. Whatever was made earlier is of a run that --force replaced."""
    if watch.curves.starts_mid_run:
        return 0
    replaced = watch.resolver.replaced_files(watch.source.name)
    logs = [path for path in event_files(watch.source.folder) if path.name not in replaced]
    return created_at(logs[0].name) if logs else math.inf


def own_checkpoints(watch: BehaviorWatch) -> list[Checkpoint]:
    """By step. They may be torn."""
    curves, began, present = watch.curves, run_began(watch), checkpoints_in(watch.source.folder)
    made_at = listed_checkpoints(read_status(watch.source.folder.parent), watch.source.name)
    listed = {step for step, time in made_at.items() if time >= began}
    # A checkpoint is never a whole summary ahead of the log.
    last_step = curves.step + 2 * (curves.settings.number("summary_freq") or math.inf) + 2048
    possible = [each for each in present if max(listed, default=-1) < each.step <= last_step]
    leftovers = _leftovers(watch)
    suspects = [
        each for each in possible if each.step in made_at or (leftovers and fingerprint(each.weights) in leftovers)
    ]
    cleared = [each for each in possible if each not in suspects]
    # With the same seed and settings, this run writes the very same files again.
    reached = {due for each in suspects if (due := _due_step(watch, each)) and due <= curves.step}
    rewritten = reached - {_due_step(watch, each) for each in cleared}
    return [
        each
        for each in present
        if each.step in listed or each in cleared or (each in suspects and _due_step(watch, each) in rewritten)
    ]


def latest_checkpoint(watch: BehaviorWatch) -> Checkpoint | None:
    """What `checkpoint.pt` holds, if that is whole and this run's."""
    latest = watch.source.folder / LATEST
    if not is_whole(latest):
        return None
    mark = fingerprint(latest)
    if twins := [each for each in checkpoints_in(watch.source.folder) if fingerprint(each.weights) == mark]:
        return next((each for each in reversed(own_checkpoints(watch)) if each in twins), None)
    # Its numbered copy was deleted, or left out when the run was copied.
    made_at = listed_checkpoints(read_status(watch.source.folder.parent), watch.source.name)
    own = [step for step, time in made_at.items() if time >= run_began(watch)]
    if mark in _leftovers(watch) or (made_at and not own):
        return None
    return Checkpoint(max(own, default=watch.step), latest)


def newest_checkpoint(watch: BehaviorWatch) -> Checkpoint | None:
    """`checkpoint.pt`, or else the last whole one of this run."""
    if latest := latest_checkpoint(watch):
        return latest
    return next((each for each in reversed(own_checkpoints(watch)) if is_whole(each.weights)), None)


def _leftovers(watch: BehaviorWatch) -> set[str]:
    return {mark for launch in watch.resolver.launches if launch.forced for mark in launch.earlier_checkpoints}


def _due_step(watch: BehaviorWatch, checkpoint: Checkpoint) -> float | None:
    """The trainer saves up to one trajectory before each multiple of `checkpoint_interval`."""
    settings = watch.curves.settings
    if not (interval := settings.number("checkpoint_interval")):
        return None
    due = math.ceil(checkpoint.step / interval) * interval
    return due if due - checkpoint.step <= (settings.number("time_horizon") or 64) else None

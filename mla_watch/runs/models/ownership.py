"""Tells a run's own checkpoints from those that a run replaced by --force left in its folder.

Only what files hold counts. Their modification times change when a run is copied or unzipped.
"""

import math

from mla_watch.runs.follow import BehaviorWatch
from mla_watch.sources.logs.tail import created_at, event_files

from .files import LATEST, Checkpoint, checkpoints_in, fingerprint, is_whole
from .status_file import listed_checkpoints, read_status


def run_began(watch: BehaviorWatch) -> float:
    """When the run began, by the name of its first log. What is older is of a run that --force replaced."""
    if watch.curves.starts_mid_run:
        return 0
    replaced = watch.resolver.replaced_files(watch.source.name)
    logs = [path for path in event_files(watch.source.folder) if path.name not in replaced]
    return created_at(logs[0].name) if logs else math.inf


def own_checkpoints(watch: BehaviorWatch) -> list[Checkpoint]:
    """The numbered checkpoints that this run saved, by step. They may be torn."""
    curves = watch.curves
    began = run_began(watch)
    present = checkpoints_in(watch.source.folder)
    made_at = listed_checkpoints(read_status(watch.source.folder.parent), watch.source.name)
    listed = {step for step, time in made_at.items() if time >= began}

    # The list is written only on the way out, so later ones may be this run's too.
    # A checkpoint is never a whole summary ahead of the log.
    last_step = curves.step + 2 * (curves.settings.number("summary_freq") or math.inf) + 2048
    possible = [saved for saved in present if max(listed, default=-1) < saved.step <= last_step]
    leftovers = _leftovers(watch)
    suspects = [
        saved for saved in possible if saved.step in made_at or (leftovers and fingerprint(saved.weights) in leftovers)
    ]
    cleared = [saved for saved in possible if saved not in suspects]

    # With the same seed and settings, this run writes the very same files again.
    reached = {due for saved in suspects if (due := _due_step(watch, saved)) and due <= curves.step}
    rewritten_steps = reached - {_due_step(watch, saved) for saved in cleared}
    rewritten = [saved for saved in suspects if _due_step(watch, saved) in rewritten_steps]
    return [saved for saved in present if saved.step in listed or saved in cleared or saved in rewritten]


def latest_checkpoint(watch: BehaviorWatch) -> Checkpoint | None:
    """What `checkpoint.pt` holds, if that is whole and this run's."""
    latest = watch.source.folder / LATEST
    if not is_whole(latest):
        return None
    mark = fingerprint(latest)
    twins = [saved for saved in checkpoints_in(watch.source.folder) if fingerprint(saved.weights) == mark]
    if twins:
        return next((saved for saved in reversed(own_checkpoints(watch)) if saved in twins), None)
    # Its numbered copy was deleted, or left out when the run was copied.
    made_at = listed_checkpoints(read_status(watch.source.folder.parent), watch.source.name)
    own = [step for step, time in made_at.items() if time >= run_began(watch)]
    if mark in _leftovers(watch) or (made_at and not own):
        return None
    return Checkpoint(max(own, default=watch.step), latest)


def newest_checkpoint(watch: BehaviorWatch) -> Checkpoint | None:
    """This run's newest whole checkpoint: `checkpoint.pt`, or else the last whole numbered one."""
    latest = latest_checkpoint(watch)
    if latest:
        return latest
    return next((saved for saved in reversed(own_checkpoints(watch)) if is_whole(saved.weights)), None)


def _leftovers(watch: BehaviorWatch) -> set[str]:
    """The fingerprints of the weights that --force found in the folder."""
    return {mark for launch in watch.resolver.launches if launch.forced for mark in launch.earlier_checkpoints}


def _due_step(watch: BehaviorWatch, checkpoint: Checkpoint) -> float | None:
    """The multiple of `checkpoint_interval` that it was saved for. The trainer saves up to one trajectory early."""
    settings = watch.curves.settings
    interval = settings.number("checkpoint_interval")
    if not interval:
        return None
    due = math.ceil(checkpoint.step / interval) * interval
    return due if due - checkpoint.step <= (settings.number("time_horizon") or 64) else None

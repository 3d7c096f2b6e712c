"""Which weights of a run are played."""

from dataclasses import dataclass
from pathlib import Path

from mla_watch.errors import MlaWatchError
from mla_watch.settings.launch_record import OWN_FOLDER
from mla_watch.watching.checkpoints.best_note import BEST_FOLDER
from mla_watch.watching.checkpoints.files import LATEST, is_whole
from mla_watch.watching.checkpoints.merit import merit_at, stored_merit
from mla_watch.watching.checkpoints.ownership import newest_checkpoint, own_checkpoints
from mla_watch.watching.follow import BehaviorWatch

STEPS_LISTED = 8


@dataclass(frozen=True)
class Contender:
    # "best", "final" or "checkpoint".
    kind: str
    step: int
    weights: Path


def final_model(watch: BehaviorWatch) -> Contender | None:
    last = newest_checkpoint(watch)
    return Contender("final", last.step, last.weights) if last else None


def best_model(watch: BehaviorWatch) -> Contender | None:
    """The one that `train` kept. In a run of the bare trainer, the best of the checkpoints that are left."""
    home = watch.source.folder.parent / OWN_FOLDER / BEST_FOLDER / watch.source.name
    if (kept := stored_merit(watch, home)) and is_whole(home / LATEST):
        return Contender("best", kept.step, home / LATEST)
    judged = [
        (merit.lesson, merit.score, each.step, each.weights)
        for each in own_checkpoints(watch)
        if (merit := merit_at(watch.curves, each.step)) and is_whole(each.weights)
    ]
    return Contender("best", *max(judged)[2:]) if judged else None


def model_at(watch: BehaviorWatch, step: int) -> Contender:
    """The trainer saves a little before a round step, so the round number finds it too."""
    kept = {model.step: model.weights for model in (best_model(watch), final_model(watch)) if model}
    kept |= {each.step: each.weights for each in own_checkpoints(watch) if is_whole(each.weights)}
    nearest = sorted(kept, key=lambda each: abs(each - step))
    if not nearest or abs(nearest[0] - step) > (watch.curves.settings.number("time_horizon") or 64):
        steps = ", ".join(map(str, sorted(nearest[:STEPS_LISTED])))
        raise MlaWatchError(f"{watch.source.name} has no checkpoint at step {step}. Give one of these: {steps}.")
    return Contender("checkpoint", nearest[0], kept[nearest[0]])

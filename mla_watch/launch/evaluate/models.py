"""Which weights of a run are played."""

from dataclasses import dataclass
from pathlib import Path

from mla_watch.model.errors import MlaWatchError
from mla_watch.runs.follow import BehaviorWatch
from mla_watch.runs.models.best import best_among, best_home, kept_best
from mla_watch.runs.models.files import LATEST, fingerprint, is_whole
from mla_watch.runs.models.merit import merit_at, spoiled_by
from mla_watch.runs.models.ownership import newest_checkpoint, own_checkpoints

STEPS_LISTED = 8


@dataclass(frozen=True)
class Contender:
    """A saved model that can be played."""

    # "best", "final" or "checkpoint".
    kind: str
    step: int
    weights: Path
    # Its fingerprint, taken before the play, during which a run that still trains replaces its files.
    mark: str


def _contender(kind: str, step: int, weights: Path) -> Contender:
    return Contender(kind, step, weights, fingerprint(weights))


def final_model(watch: BehaviorWatch) -> Contender | None:
    last = newest_checkpoint(watch)
    return _contender("final", last.step, last.weights) if last else None


def best_model(watch: BehaviorWatch) -> Contender | None:
    """The behavior's best model, as `train` kept it, or None if there is none.

    In a run of the bare trainer, the best of the checkpoints that are left.
    """
    kept = kept_best(watch)
    if kept and is_whole(best_home(watch) / LATEST):
        return _contender("best", kept.step, best_home(watch) / LATEST)
    whole = _whole_checkpoints(watch)
    best = best_among(watch, whole)
    return _contender("best", best.step, whole[best.step]) if best else None


def why_no_best(watch: BehaviorWatch) -> str:
    """Why the behavior has no best model, as words to follow "as"."""
    for checkpoint in own_checkpoints(watch):
        rule = merit_at(watch.curves, checkpoint.step) and spoiled_by(watch, checkpoint.step)
        if rule:
            return f"every checkpoint with a reward is from after `{rule}` broke the network"
    return "no reward was logged near a checkpoint"


def model_at(watch: BehaviorWatch, step: int) -> Contender:
    """The checkpoint of a step. The trainer saves a little before a round step, so the round number finds it too."""
    kept = {model.step: model.weights for model in (best_model(watch), final_model(watch)) if model}
    kept |= _whole_checkpoints(watch)
    nearest = sorted(kept, key=lambda saved_at: abs(saved_at - step))
    if not nearest or abs(nearest[0] - step) > (watch.curves.settings.number("time_horizon") or 64):
        steps = ", ".join(map(str, sorted(nearest[:STEPS_LISTED])))
        raise MlaWatchError(f"{watch.source.name} has no checkpoint at step {step}. Give one of these: {steps}.")
    return _contender("checkpoint", nearest[0], kept[nearest[0]])


def _whole_checkpoints(watch: BehaviorWatch) -> dict[int, Path]:
    """The weights that can be loaded, by step."""
    return {saved.step: saved.weights for saved in own_checkpoints(watch) if is_whole(saved.weights)}

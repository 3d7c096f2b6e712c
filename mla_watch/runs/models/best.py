"""Which of a behavior's models is the best. `train`, `model` and `evaluate` all ask here."""

from collections.abc import Iterable
from pathlib import Path

from mla_watch.runs.follow import BehaviorWatch

from .best_record import best_folder
from .merit import Merit, merit_at, spoiled_by, stored_merit


def best_home(watch: BehaviorWatch) -> Path:
    """The folder of this behavior's best model."""
    return best_folder(watch.source.folder.parent) / watch.source.name


def kept_best(watch: BehaviorWatch) -> Merit | None:
    """The merit of the model in `best_home`. A training that ignored `non-finite` may have kept a broken one."""
    kept = stored_merit(watch, best_home(watch))
    return kept if kept and not spoiled_by(watch, kept.step) else None


def best_among(watch: BehaviorWatch, steps: Iterable[int]) -> Merit | None:
    """The best checkpoint at these steps: by lesson, then by score, then the later. Never a broken one."""
    merits = (merit_at(watch.curves, step) for step in steps if not spoiled_by(watch, step))
    return max(filter(None, merits), key=lambda merit: (merit.lesson, merit.score, merit.step), default=None)

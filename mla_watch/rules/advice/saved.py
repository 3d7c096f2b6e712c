"""Advice that rests on what a run has saved. The trainer rotates checkpoints away, and people delete them."""

from dataclasses import dataclass

import numpy as np

from mla_watch.measures.curves import Curve, level


@dataclass(frozen=True)
class Saved:
    """The models of one behavior that are still on disk."""

    # Those of its checkpoints, and of the best model that `train` kept.
    steps: tuple[int, ...]
    can_resume: bool


def go_back_to_peak(saved: Saved | None, curve: Curve, peak_step: int, least: float) -> str:
    """Advice on which saved model to go back to after a fall, as a clause that begins a sentence.

    Only a model saved while `curve` was above `least` is worth going back to.
    """
    if saved is None:
        return f"Go back to a checkpoint from around step {peak_step:,} if one is left"
    step = best_saved_step(saved, curve, least)
    if step is None:
        return "No model from before the fall is left, so train anew"
    return f"Go back to the model saved at step {step:,}"


def go_back_before(saved: Saved | None, step: int) -> str:
    """A clause that advises the last model saved before `step`, from which on the network may be spoiled."""
    if saved is None:
        return "go back to an earlier checkpoint if one is left"
    earlier = [saved_step for saved_step in saved.steps if saved_step < step]
    if earlier:
        return f"go back to the model saved at step {max(earlier):,}"
    return "train anew, as no model from before then is left"


def best_saved_step(saved: Saved, curve: Curve, least: float) -> int | None:
    """The step of the saved model at which `curve` stood highest. None unless that is above `least`."""
    levels = {step: _level_at(curve, step) for step in saved.steps if curve.steps[0] <= step}
    best = max(levels, key=lambda step: (levels[step], step), default=None)
    return best if best is not None and levels[best] > least else None


def _level_at(curve: Curve, step: int) -> float:
    """The level of the curve around `step`, from the nearest point and its neighbours."""
    nearest = int(np.abs(curve.steps - step).argmin())
    return level(curve.values[max(0, nearest - 1) : nearest + 2])

"""What a behavior has saved, for the advice of its verdict."""

from mla_watch.rules.advice.saved import Saved
from mla_watch.runs.follow import BehaviorWatch

from .best import best_home, kept_best
from .files import LATEST
from .ownership import latest_checkpoint, own_checkpoints


def saved_of(watch: BehaviorWatch) -> Saved | None:
    """The steps that training could start again from. None for another framework, whose files are unknown."""
    if not watch.curves.follows_unity:
        return None
    checkpoints = own_checkpoints(watch)
    # Reading the weights is slow, and is needed only where their numbered copy has gone.
    if not checkpoints and (latest := latest_checkpoint(watch)):
        checkpoints = [latest]
    # A checkpoint of step 0 has learned nothing.
    steps = {checkpoint.step for checkpoint in checkpoints if checkpoint.step}
    can_resume = bool(steps)
    best = kept_best(watch)
    if best and (best_home(watch) / LATEST).is_file():
        steps.add(best.step)
    return Saved(tuple(sorted(steps)), can_resume)

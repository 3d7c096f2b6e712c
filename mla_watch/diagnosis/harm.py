"""Whether a lack of progress is harm. Several rules warn only then."""

from mla_watch.logs.framework import Metric

from .context import View
from .progress import Trend

# Gains are in multiples of the least gain that counts. Between these two, nothing is said either way.
NO_GAIN, CLEAR_GAIN = 0.6, 1.2
# At the top, the mean has come this share of the way from the worst episode ever to the best.
TOP_SHARE = 0.95


def head_start(view: View) -> str | None:
    """Why this run has no need to improve, to finish the sentence "That may be fine, as ..."."""
    settings = view.settings
    if settings.get("inference"):
        return "this run does not train"
    if settings.get("init_path") or settings.get("initialize_from"):
        return "it started from a trained model"
    if view.starts_mid_run:
        return "the log starts in the middle of training"
    if settings.has_section("reward_signals") and not _uses_game_reward(view):
        return "the trainer does not use the game's reward"
    return "it is about as high as the best episode ever played" if _is_at_top(view) else None


def is_stuck(view: View, already: bool = False) -> bool | None:
    """Whether reward has had its chance and is no better than it began. None while that is unclear."""
    progress = view.progress
    if progress.gain > (CLEAR_GAIN if already else 1) or any(course.has_moved for course in view.courses):
        return False
    if progress.trend is Trend.EARLY or not view.had_fair_share(view.progress_curve):
        return None
    # A hint of a gain earns twice the time to become one.
    return (
        True
        if progress.gain < NO_GAIN or (progress.gain <= 1 and view.had_fair_share(view.progress_curve, 2))
        else None
    )


def is_harmed(view: View, already: bool) -> bool:
    """`already` keeps an open warning open while things are unclear."""
    stuck = is_stuck(view, already)
    return (already if stuck is None else stuck) and head_start(view) is None


def _uses_game_reward(view: View) -> bool:
    return view.settings.has_section("reward_signals.extrinsic") and (
        view.settings.number("reward_signals.extrinsic.strength") != 0
    )


def _is_at_top(view: View) -> bool:
    tags = view.history.tags(Metric.REWARD)
    spreads = view.history.spreads.get(f"{tags[0]}_hist") if tags else None
    if view.progress_metric is not Metric.REWARD or not spreads:
        return False
    worst, best = spreads.extremes()
    # With penalties alone, the best episode may only be one that did nothing.
    return best > 0 and best > worst and view.progress.now - worst >= TOP_SHARE * (best - worst)

"""Whether a lack of progress is harm. Several rules warn only then."""

from mla_watch.logs.metrics import Metric

from .context import RuleContext
from .progress import Trend

# Gains are in multiples of the least gain that counts. Between these two, nothing is said either way.
NO_GAIN, CLEAR_GAIN = 0.6, 1.2
# At the top, the mean has come this share of the way from the worst episode ever to the best.
TOP_SHARE = 0.95
LEAST_PLATEAU_SUMMARIES = 10


def no_need_to_improve(context: RuleContext) -> str | None:
    """Why this run has no need to improve, to finish the sentence "That may be fine, as ..."."""
    settings = context.settings
    if settings.get("inference"):
        return "this run does not train"
    if settings.get("init_path") or settings.get("initialize_from"):
        return "it started from a trained model"
    if context.starts_mid_run:
        return "the log starts in the middle of training"
    if settings.has_section("reward_signals") and not _uses_game_reward(context):
        return "the trainer does not use the game's reward"
    return "it is about as high as the best episode ever played" if _is_at_top(context) else None


def is_stuck(context: RuleContext, already: bool = False) -> bool | None:
    """Whether reward has had its chance and is no better than it began. None while that is unclear."""
    progress = context.progress
    if progress.gain > (CLEAR_GAIN if already else 1) or any(curriculum.has_moved for curriculum in context.curricula):
        return False
    if progress.trend is Trend.EARLY or not context.had_fair_share(context.progress_curve):
        return None
    # A hint of a gain earns twice the time to become one.
    return (
        True
        if progress.gain < NO_GAIN or (progress.gain <= 1 and context.had_fair_share(context.progress_curve, 2))
        else None
    )


def is_harmed(context: RuleContext, already: bool) -> bool:
    """`already` keeps an open warning open while things are unclear."""
    stuck = is_stuck(context, already)
    return (already if stuck is None else stuck) and no_need_to_improve(context) is None


def _uses_game_reward(context: RuleContext) -> bool:
    return context.settings.has_section("reward_signals.extrinsic") and (
        context.settings.number("reward_signals.extrinsic.strength") != 0
    )


def _is_at_top(context: RuleContext) -> bool:
    tags = context.history.tags(Metric.REWARD)
    histograms = context.history.histograms.get(f"{tags[0]}_hist") if tags else None
    if context.progress_metric is not Metric.REWARD or not histograms:
        return False
    worst, best = histograms.extremes()
    # With penalties alone, the best episode may only be one that did nothing.
    return best > 0 and best > worst and context.progress.now - worst >= TOP_SHARE * (best - worst)


def has_plateaued(context: RuleContext) -> bool:
    """Level for as long as it took to get there, or flat after a fair share of the budget."""
    if (since := context.progress.level_since) is None:
        return is_harmed(context, already=False)
    curve = context.progress_curve
    return len(curve.since(since)) >= max(LEAST_PLATEAU_SUMMARIES, len(curve) / 2)

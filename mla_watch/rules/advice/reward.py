"""Every explanation that fits reward which is flat or has fallen, by case. `causes.py` chooses among them."""

from collections.abc import Iterator

import numpy as np

from mla_watch.measures.curves import level
from mla_watch.measures.progress import Trend
from mla_watch.model.logs.metrics import Metric
from mla_watch.model.wording import number
from mla_watch.rules.context import EARLY_SHARE, RuleContext

from . import settings as advice
from .game import ruled_out, what_changed
from .saved import best_saved_step, go_back_before, go_back_to_peak
from .settings import Remedy

# An update was too large if its KL is five times what PPO aims for, and five times the run's own.
LARGE_UPDATE, TIMES_USUAL = 0.05, 5

Cases = Iterator[tuple[str, Remedy]]


def with_no_gain(context: RuleContext, otherwise: str) -> Cases:
    """`otherwise` is the case that always fits."""
    if advice.rate_is_suspect(context):
        rate = advice.usual_rate(context)
        yield "unusual-rate", Remedy(f"The learning rate is far from the usual range. {rate.sentence}", rate.changes)
    if advice.bonus_is_suspect(context):
        less = advice.less_exploration(context)
        yield "high-bonus", Remedy(f"The bonus for exploring is far above the usual. {less.sentence}", less.changes)
    if context.has_few_updates:
        outcome = "too few to learn from" if context.updates else "so it has not begun to learn"
        seen = f"It has made {context.updates_in_words}, {outcome}."
        more = advice.longer_budget(context) if context.has_used_budget else Remedy("let it train for longer")
        yield "few-updates", Remedy(f"{seen} {more.sentence}", more.changes)
    if np.ptp(context.progress_curve.values) == 0:
        seen = "Every summary has the same value, so the agent may never meet a reward that depends on what it does."
        fix = "Check that your script gives one, and add small rewards on the way to the goal."
        yield "same-reward", Remedy(f"{seen} {fix}")
    elif context.in_later_lesson and context.reward_progress.ever_improved:
        seen = "This lesson may be too large a step from the one before."
        yield "harder-lesson", Remedy(f"{seen} Put an easier one between them.")
    budget = context.settings.max_steps or 0
    is_short = context.is_over and not context.has_used_budget and context.step < EARLY_SHARE * budget
    known = ruled_out(context)
    if is_short:
        known = "It was stopped in the first tenth of `max_steps`, and may only need longer. " + known
    check = (
        "Check the reward design: can the agent observe what it is rewarded for, and does it reach a reward by chance "
        "now and then? If not, add small rewards on the way, or start with an easier task."
    )
    yield otherwise, Remedy(known + "The cause is unknown. " + check, if_explained=known + check)


def after_a_fall(context: RuleContext, has_fallen_before: bool) -> Cases:
    progress, curve, lower = context.progress, context.progress_curve, advice.lower_rate(context)
    top = progress.start if progress.trend is Trend.DECLINING else progress.peak
    saved, half_way = context.facts.saved, (top + progress.now) / 2
    if step := context.resume_between(curve, top, progress.now):
        text = (
            f"It fell at the resume at step {step:,}, so something changed between the launches: the game, its "
            f"rewards or the config. If the task is the same, undo that change and {go_back_before(saved, step)}."
        )
        yield "at-resume", Remedy(text)
    if progress.direction == "rising":
        text = "It is climbing back. Until it gets there, the best model is from before the fall."
        if saved and best_saved_step(saved, curve, half_way) is None:
            text = "It is climbing back. No model from before the fall is left."
        yield "climbing-back", Remedy(text)
    if context.is_warm_start and (progress.trend is Trend.DECLINING or not progress.ever_improved):
        lost = "It has lost what the starting model could do. Check that the game and its rewards are the same"
        yield "", Remedy(f"{lost}, then {lower}.", lower.changes)
    elif progress.trend is Trend.DECLINING:
        yield from with_no_gain(context, otherwise="unexplained")
    else:
        # The last time that it was still nearer to its peak.
        since = curve.since(progress.peak_step)
        fell_at = int(since.steps[-1 - int((since.values > half_way)[::-1].argmax())])
        go_back = go_back_to_peak(saved, curve, progress.peak_step, half_way)
        if changed := what_changed(context, progress.peak_step, fell_at):
            look = f"Look for what the game does differently by then. {go_back}."
            text = "The observations changed: " + changed + f". {look}"
            yield "observations-changed", Remedy(text)
        yield "", _by_updates(context, fell_at, go_back, changed == "", has_fallen_before)


def _by_updates(context: RuleContext, fell_at: int, go_back: str, is_same_game: bool, is_unsteady: bool) -> Remedy:
    """Whether an update did it: by its measured size, or else by the learning rate of the time."""
    kl, lower, peak_step = context.curve(Metric.KL), advice.lower_rate(context), context.progress.peak_step
    usual, then = kl.before(peak_step + 1).values, kl.since(peak_step).before(fell_at + 1).values
    then = np.append(then, kl.since(fell_at + 1).values[:1])
    if len(usual) and len(then):
        same = "The observations did not change. " * is_same_game
        if then.max() > max(LARGE_UPDATE, TIMES_USUAL * level(usual)):
            seen = f"An update was too large: KL reached {number(then.max())}, from about {number(level(usual))}."
            return Remedy(f"{same}{seen} {go_back}, and {lower}.", lower.changes)
        return Remedy(
            f"{same}No update was unusually large, so look for a change in the game or its rewards. {go_back}."
        )
    rates = context.curve(Metric.LEARNING_RATE).since(fell_at).values
    if (not lower.changes and advice.learning_rate(context)) or (len(rates) and rates[0] < advice.TOO_LOW_TO_LOWER):
        return Remedy(
            f"The learning rate was too low then to be the cause, so look for a change in the game. {go_back}."
        )
    seen = (
        "It has fallen before, so training is unsteady."
        if is_unsteady
        else "The curves do not show the cause. If the game did not change, updates may be too large."
    )
    return Remedy(f"{seen} {go_back}, and {lower}.", lower.changes)

"""What to do next where no warning says so. `causes.py` chooses among all that applies."""

from collections.abc import Iterator, Sequence

from mla_watch.measures.progress import LEAST_POINTS, Trend
from mla_watch.model.logs.framework import UNKNOWN
from mla_watch.model.logs.metrics import Metric
from mla_watch.model.verdict import Answer
from mla_watch.model.wording import capitalised, number, plural
from mla_watch.rules.advice import settings as advice
from mla_watch.rules.advice.saved import best_saved_step
from mla_watch.rules.advice.settings import Remedy
from mla_watch.rules.context import FAIR_SHARE_RULE, RuleContext
from mla_watch.rules.descriptions.curves import describe_updates
from mla_watch.rules.harm import is_told_by_success

from .answers.reward import is_fall_told

WATCH_IT = "Watch the agent play, to see whether it does what you want."
# A run that has shown no gain yet needs more than twice the steps to show one.
MORE_AFTER_A_GAIN = 2
MORE_AFTER_NONE = 4
# A plateau that began with under this share of the learning rate left may be the schedule's doing.
RATE_LEFT = 0.5


def next_steps(context: RuleContext, reward: Answer, failed: Sequence[str]) -> Iterator[tuple[str, Remedy]]:
    """Every step that applies, with its case in the table of causes. `failed` are the rules that crashed."""
    if context.run_state == "failed":
        yield "launch-failed", Remedy("The last launch failed, so fix the cause of that first.")
    if failed:
        incomplete = f"The rule {failed[0]} crashed, so this verdict is incomplete. Look at the curves."
        yield "rule-crashed", Remedy(incomplete)
    nothing_logged = _nothing_logged(context)
    if nothing_logged:
        yield "nothing-logged", Remedy(nothing_logged)
    if is_told_by_success(context):
        yield from _after_success(context)
        return
    yield "as-it-stands", _as_it_stands(context, reward)
    if context.has_thin_summaries and context.progress_metric is not Metric.ELO:
        yield "thin-summaries", _longer_summaries(context)
    if reward.answer == "yes" or (reward.answer == "too early" and context.progress.improved):
        yield from _after_a_gain(context, is_rising=reward.trend == "rising")


def _after_a_gain(context: RuleContext, is_rising: bool) -> Iterator[tuple[str, Remedy]]:
    """The next steps that apply once reward or ELO has improved, each with its case in the table of causes."""
    progress = context.progress
    name = context.progress_metric.label
    if is_rising:
        verb = "was" if context.is_over else "is"
        yield "rising", _train_on(context, f"{capitalised(name)} {verb} still rising")
    if context.has_few_updates and progress.level_since is None:
        yield "few-updates", _train_on(context, f"It has made {describe_updates(context)}")
    if progress.is_below_peak:
        better = f"It did better around step {progress.peak_step:,}, with {name} {number(progress.peak)}."
        yield "did-better", Remedy(f"{better} {_try_earlier_model(context)}")
    if _has_lessons_left(context):
        yield "lessons-left", _train_on(context, "There are lessons left")


def _has_lessons_left(context: RuleContext) -> bool:
    return any(curriculum.lessons and not curriculum.is_last for curriculum in context.curricula)


def _try_earlier_model(context: RuleContext) -> str:
    """A sentence that says which saved model to try, for a run that did better earlier."""
    saved = context.facts.saved
    if not saved:
        return "Try a checkpoint from then if one is left, and watch the agent play."
    half_way = (context.progress.peak + context.progress.now) / 2
    step = best_saved_step(saved, context.progress_curve, half_way)
    if step is None:
        return f"No model from then is left. {WATCH_IT}"
    return f"Try the model saved at step {step:,}, and watch the agent play."


def _train_longer(context: RuleContext) -> str:
    """The clause that advises more training, with `--resume` where the run can be resumed."""
    return "let it train for longer with --resume" if context.can_resume else "let it train for longer"


def _after_success(context: RuleContext) -> Iterator[tuple[str, Remedy]]:
    """The next steps that apply where the success rate shows the gain, each with its case in the table of causes."""
    if context.success.is_progress:
        yield "rising", _train_on(context, "The success rate has risen")
    if _has_lessons_left(context):
        yield "lessons-left", _train_on(context, "There are lessons left")
    yield "as-it-stands", Remedy(f"The success rate has levelled off. {WATCH_IT}")


def _nothing_logged(context: RuleContext) -> str | None:
    """Why there is no curve to judge, where that is so."""
    if context.history.framework is UNKNOWN and context.history.series:
        return "None of this log's tags is of a known framework. `mla-watch report` still charts them."
    every = context.settings.number("summary_freq") or 0
    if not context.history.steps and 0 < context.counted_steps < every:
        late = f"There is no curve to judge, as `summary_freq` puts the first summary at step {every:,.0f}"
        budget = context.settings.max_steps
        if budget and budget < every:
            return f"{late}, after `max_steps`. Lower `summary_freq`, and train again."
        return f"{late}. Lower it, or {_train_longer(context)}."
    if len(context.history.steps) >= LEAST_POINTS and not len(context.curve(context.progress_metric)):
        return "No reward has been logged. Either no episode has ended yet, or nothing records them."
    return None


def _longer_summaries(context: RuleContext) -> Remedy:
    """The advice to make summaries longer, for a run in which each holds too few episodes."""
    episodes = round(context.episode_counts.values.sum())
    summaries = len(context.history.steps)
    seen = f"Only {plural(episodes, 'episode')} ended in {plural(summaries, 'summary', 'summaries')}"
    remedy = advice.longer_summaries(context)
    if context.has_used_budget:
        remedy += advice.longer_budget(context, MORE_AFTER_NONE)
    return Remedy(f"{seen}, so the curve shows mostly luck. {remedy.sentence}", remedy.changes)


def _as_it_stands(context: RuleContext, reward: Answer) -> Remedy:
    """The next step when nothing else applies, from the answer on reward: train on, or watch the agent play."""
    progress = context.progress
    name = context.progress_metric.label
    if reward.answer == "too early":
        return _train_on(context, _why_too_early(context))
    if reward.answer != "yes":
        return Remedy(WATCH_IT)
    if progress.level_since is None:
        return Remedy(f"The last quarter of the run shows no clear gain in {name}. {WATCH_IT}")
    if _rate_ran_out(context):
        more = advice.longer_budget(context)
        text = f"Reward levelled off as the learning rate ran out. If the agent could do better, {more}."
        return Remedy(text, more.changes)
    return Remedy(
        f"{capitalised(name)} has levelled off, with no clear gain since step {progress.level_since:,}. {WATCH_IT}"
    )


def _why_too_early(context: RuleContext) -> str:
    """The reason why reward cannot be judged yet, as the opening of a sentence."""
    if is_fall_told(context):
        return "It is too soon to tell whether the drop will last"
    if context.progress.trend is Trend.EARLY:
        return "There is too little to judge"
    if FAIR_SHARE_RULE in context.watch_config.ignore:
        return "There is no clear gain"
    return "There is no clear gain yet, and it is too soon to call it flat"


def _train_on(context: RuleContext, reason: str) -> Remedy:
    """The advice to train for longer for this reason, with a higher `max_steps` where the run has used its own."""
    if context.has_used_budget:
        more = advice.longer_budget(context, MORE_AFTER_A_GAIN if context.has_improved else MORE_AFTER_NONE)
        return Remedy(f"{reason}, so {more}.", more.changes)
    return Remedy(f"{reason}, so {_train_longer(context)}.")


def _rate_ran_out(context: RuleContext) -> bool:
    """Whether the learning rate had mostly decayed by the time that progress levelled off."""
    rate = context.curve(Metric.LEARNING_RATE)
    then = rate.since(context.progress.level_since or 0).values
    return len(then) > 0 and then[0] < RATE_LEFT * rate.values.max()

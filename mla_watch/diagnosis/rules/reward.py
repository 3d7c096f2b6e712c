"""Rules on the reward, and on what stands for it under self-play and POCA."""

import numpy as np

from mla_watch.diagnosis import advice
from mla_watch.diagnosis.advice import Remedy
from mla_watch.diagnosis.alerts import CLEAR, Finding, Outcome
from mla_watch.diagnosis.context import FAIR_SHARE, RuleContext
from mla_watch.diagnosis.curves import level, levels, window
from mla_watch.diagnosis.game import ruled_out, what_changed
from mla_watch.diagnosis.harm import is_harmed, is_stuck, no_need_to_improve, uses_game_reward
from mla_watch.diagnosis.progress import DROP, LEAST_POINTS, Trend, may_have_fallen
from mla_watch.diagnosis.rule import PROGRESS, Question, Rule, RuleState
from mla_watch.logs.metrics import Metric
from mla_watch.wording import capitalised, number, plural

ELO_POINTS = 100
LARGE_UPDATE = 0.05


@Rule("reward-flat", Question.REWARD, needs=PROGRESS, limits=FAIR_SHARE, rank=40, prunes="after a fair share")
def reward_flat(context: RuleContext, state: RuleState) -> Outcome:
    """Reward has not improved after a fair share of `max_steps`.

    The level of the latest summaries is compared with the opening level of this lesson, against the run's own
    noise. A fair share is `budget_share` of `max_steps`, or else `summaries` summaries with `updates` updates among
    them, as many people set `max_steps` far above what they will wait for. In the first tenth of `max_steps` it
    is four times as many, and a run that has ended has had its share. Group reward stands for reward under POCA,
    and ELO under self-play, which is slow and gets three times the summaries.

    Only a note when the run began from a trained model, is about as good as its best episode, holds its level in a
    harder lesson, or plays against another behavior that learns too.

    Try: check that the agent can observe what it is rewarded for, and meets a reward by chance now and then. Add
    small rewards on the way, or an easier first task. If the learning rate is far from 3e-4, fix that first.
    """
    progress, name = context.progress, context.progress_metric.label
    if progress.trend is Trend.EARLY or (context.has_rival and not is_frozen(context)) or _is_told_as_a_fall(context):
        return CLEAR
    if not (stuck := is_stuck(context, state.alert is not None)):
        return CLEAR if stuck is False else None
    where = " in this lesson" if context.in_later_lesson and context.progress_metric is not Metric.ELO else ""
    steps = context.step - context.lesson_start + 1 if where else context.step
    seen = (
        f"{capitalised(name)} has not improved in {steps:,} steps{where}: it was {number(progress.start)} "
        f"and is {number(progress.now)}, with noise of {number(progress.noise)}."
    )
    if (reason := no_need_to_improve(context)) and not is_frozen(context):
        return Finding("note", seen, f"That may be fine, as {reason}.")
    remedy = _what_to_try_with_no_gain(context)
    return Finding("warning", seen, remedy.clause, remedy.changes)


def is_frozen(context: RuleContext) -> bool:
    """No excuse holds where the network cannot change."""
    return (advice.learning_rate(context) or 1) < advice.LOW_RATE / 100 and not context.settings.get("inference")


def _is_told_as_a_fall(context: RuleContext) -> bool:
    progress = context.progress
    return elo_fall(context, ELO_POINTS) is not None if context.progress_metric is Metric.ELO else progress.is_worse


def _what_to_try_with_no_gain(context: RuleContext) -> Remedy:
    if advice.rate_is_suspect(context):
        rate = advice.usual_rate(context)
        return Remedy(f"The learning rate is far from the usual range. {rate.sentence}", rate.changes)
    if advice.bonus_is_suspect(context):
        less = advice.less_exploration(context)
        return Remedy(f"The bonus for exploring is far above the usual. {less.sentence}", less.changes)
    if context.has_few_updates:
        seen = f"It has made only {plural(context.updates or 0, 'update')}, too few to learn from."
        more = advice.longer_budget(context) if context.has_used_budget else Remedy("let it train for longer")
        return Remedy(f"{seen} {more.sentence}", more.changes)
    values = context.progress_curve.values
    if values.min() == values.max():
        return Remedy(
            "Every summary has the same value, so the agent may never meet a reward that depends on what it "
            "does. Check that your script gives one, and add small rewards on the way to the goal."
        )
    if context.in_later_lesson and context.reward_progress.ever_improved:
        return Remedy("This lesson may be too large a step from the one before. Put an easier one between them.")
    is_short = context.is_over and not context.has_used_budget and context.step < (context.settings.max_steps or 0) / 10
    return Remedy(
        "It was stopped in the first tenth of `max_steps`, and may only need longer. " * is_short
        + ruled_out(context)
        + "The cause is unknown. Check the reward design: can the agent observe what it is rewarded "
        "for, and does it reach a reward by chance now and then? If not, add small rewards on the way, or start with "
        "an easier task."
    )


@Rule(
    "reward-collapse",
    Question.REWARD,
    needs=PROGRESS,
    limits={"drop": DROP},
    fire_after=3,
    rank=20,
    check_often=True,
    prunes="at once",
)
def reward_collapse(context: RuleContext, state: RuleState) -> Outcome:
    """Reward stays well below a level that it held, or has gone down from the start.

    It fires when the latest summaries have given up `drop` of what the run had gained, beyond its own noise,
    three times in a row. It resolves when most of that is back. A lesson is compared only with itself, because a
    dip after a lesson change is expected. It says so when the fall came at a resume.

    Try: after a sudden fall, start from the best model that `train` kept, with a lower learning rate.
    """
    if not state.alert and not may_have_fallen(context.progress_curve, state.limits["drop"]):
        return CLEAR
    progress = context.progress
    if context.progress_metric is Metric.ELO or context.has_rival or not progress.is_worse:
        return CLEAR
    # Early on, reward often drops just because longer episodes begin to end.
    if not state.alert and progress.peak_gain < 1.5 and not context.had_fair_share(context.progress_curve):
        return None
    seen = f"{capitalised(context.progress_metric.label)} {progress.fall}."
    if context.settings.get("inference") or not uses_game_reward(context):
        return Finding("note", seen, f"That may be fine, as {no_need_to_improve(context)}.")
    remedy = _what_to_try_after_a_fall(context, state)
    return Finding(
        "warning", seen, remedy.clause, remedy.changes, rank=40 if progress.trend is Trend.DECLINING else None
    )


def _what_to_try_after_a_fall(context: RuleContext, state: RuleState) -> Remedy:
    progress, curve, lower = context.progress, context.progress_curve, advice.lower_rate(context)
    top = progress.start if progress.trend is Trend.DECLINING else progress.peak
    if step := context.resume_between(curve, top, progress.now):
        return Remedy(
            f"It fell at the resume at step {step:,}, so something changed between the launches: the game, its "
            "rewards or the config. If the task is the same, undo that change and go back to an earlier checkpoint."
        )
    if progress.direction == "rising":
        return Remedy("It is climbing back. Until it gets there, the best model is from before the fall.")
    if progress.trend is Trend.DECLINING or (context.is_warm_start and not progress.ever_improved):
        if context.is_warm_start:
            lost = "It has lost what the starting model could do. Check that the game and its rewards are the same"
            return Remedy(f"{lost}, then {lower}.", lower.changes)
        return _what_to_try_with_no_gain(context)
    # The last time that it was still nearer to its peak, and the time that it took to get half way down.
    above = curve.since(progress.peak_step).values > (top + progress.now) / 2
    fell_at = int(curve.since(progress.peak_step).steps[len(above) - 1 - int(above[::-1].argmax())])
    rates = context.curve(Metric.LEARNING_RATE).since(fell_at).values
    go_back = f"Go back to a checkpoint from around step {progress.peak_step:,}"
    if changed := what_changed(context, progress.peak_step, fell_at):
        return Remedy(
            f"The observations changed: {changed}. Look for what the game does differently by then. {go_back}."
        )
    kl = context.curve(Metric.KL)
    usual, then = kl.before(progress.peak_step + 1).values, kl.since(progress.peak_step).before(fell_at + 1).values
    then = np.append(then, kl.since(fell_at + 1).values[:1])
    same = "The observations did not change. " * (changed == "")
    if len(usual) and len(then) and then.max() > max(LARGE_UPDATE, 5 * level(usual)):
        seen = f"An update was too large: KL reached {number(then.max())}, from about {number(level(usual))}."
        return Remedy(f"{same}{seen} {go_back}, and {lower}.", lower.changes)
    if len(usual) and len(then):
        return Remedy(
            f"{same}No update was unusually large, so look for a change in the game or its rewards. {go_back}."
        )
    if (not lower.changes and advice.learning_rate(context)) or (len(rates) and rates[0] < 3 * advice.LOW_RATE):
        return Remedy(
            f"The learning rate was too low then to be the cause, so look for a change in the game. {go_back}."
        )
    if sum(alert.is_warning for alert in state.alerts) > 1:
        return Remedy(f"It has fallen before, so training is unsteady. {go_back}, and {lower}.", lower.changes)
    return Remedy(
        "The curves do not show the cause. If the game did not change, updates may be too large. "
        f"{go_back}, and {lower}.",
        lower.changes,
    )


def elo_fall(context: RuleContext, points: float) -> tuple[float, float] | None:
    """From where to where, if it is enough to count."""
    elo = context.curve(Metric.ELO)
    if len(elo) < LEAST_POINTS:
        return None
    start, now = float(elo.values[0]), elo.now
    best = max(float(levels(elo.values, window(len(elo))).max()), start)
    has_fallen = best - now > max(points, (best - start) / 3) or start - now > points / 2
    return (best, now) if has_fallen else None


@Rule(
    "elo-falling",
    Question.REWARD,
    needs=(Metric.ELO,),
    limits={"points": ELO_POINTS},
    fire_after=3,
    rank=20,
    prunes="at once",
)
def elo_falling(context: RuleContext, state: RuleState) -> Outcome:
    """Under self-play, the agent is losing to its own earlier versions.

    ELO should climb. It fires when ELO is `points` below a level that it held and has given up a third of its
    gain, or is half as many below its start. The trainer counts a win when an episode's last reward is positive,
    and a loss when it is negative, so a small penalty on the last step turns every draw into a loss.

    Against an unlike behavior it is a note, as ELO then drifts to the side with the easier job.
    """
    if not (fall := elo_fall(context, state.limits["points"])):
        return CLEAR
    is_described = context.progress_metric is Metric.ELO and context.progress.is_worse
    seen = f"ELO {context.progress.fall}." if is_described else f"ELO fell from {number(fall[0])} to {number(fall[1])}."
    if context.has_rival:
        return Finding("note", seen, "The other behavior wins more often. That may only be its easier job.")
    return Finding(
        "warning",
        seen,
        "Check that each episode's last reward is positive for a win, negative for a loss and 0 for a draw. "
        "If it is, raise `self_play.window` for a wider range of opponents.",
    )


@Rule(
    "intrinsic-dominates",
    Question.REWARD,
    needs=(Metric.INTRINSIC_REWARD, *PROGRESS),
    limits={"ratio": 3},
    rank=30,
)
def intrinsic_dominates(context: RuleContext, state: RuleState) -> Outcome:
    """Curiosity, RND or GAIL drowns the game's reward, while that does not improve.

    It fires when one of these signals, strength included, gives `ratio` times the size of the game's own
    reward, and reward is flat after a fair share of `max_steps`. While the game gives nothing at all, such a
    signal is all that the agent has, and the rule stays silent.
    """
    own_reward = context.curve(Metric.EXTRINSIC_REWARD)
    signals = [
        (abs(context.tag_curve(tag).now), tag)
        for tag in context.history.tags(Metric.INTRINSIC_REWARD)
        if len(context.tag_curve(tag))
    ]
    if not signals or not own_reward.values.any():
        return None
    size, tag = max(signals)
    game = float(abs(own_reward.values[-window(len(own_reward)) :]).mean())
    ratio = state.limits["ratio"] * (0.7 if state.alert else 1)
    if size <= ratio * game or not is_harmed(context, state.is_warning):
        return CLEAR
    signal = tag.rpartition("/")[2].replace("_", " ").split()[0].lower()
    strength = context.settings.number(f"reward_signals.{signal}.strength")
    lower = float(f"{strength * max(game / size, 0.01):.1g}") if strength else None
    amount = f" from {number(strength)} to about {number(lower)}" if strength and lower else ""
    return Finding(
        "warning",
        f"The {signal} signal gives {number(size)} an episode and the game {number(game)}, with no gain in reward.",
        f"The agent may be chasing that signal and not your reward. Lower its `strength`{amount}.",
        (advice.edit(f"reward_signals.{signal}.strength", strength, lower),) if amount else (),
    )

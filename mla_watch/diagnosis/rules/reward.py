"""Rules on the reward, and on what stands for it under self-play and POCA."""

import math

import numpy as np

from mla_watch.diagnosis import advice
from mla_watch.diagnosis.alerts import CLEAR, Finding, Outcome
from mla_watch.diagnosis.context import FAIR_SHARE, RuleContext
from mla_watch.diagnosis.curves import level, window
from mla_watch.diagnosis.harm import is_harmed, is_stuck, no_need_to_improve
from mla_watch.diagnosis.progress import DROP, Trend, may_have_fallen
from mla_watch.diagnosis.rule import PROGRESS, Question, Rule, RuleState
from mla_watch.logs.metrics import Metric
from mla_watch.wording import capitalised, number


@Rule(
    "reward-range",
    Question.LOSSES,
    needs=(Metric.REWARD, Metric.LENGTH),
    limits={"episode": 1, "decision": 1},
    fire_after=1,
    rank=25,
    strict_warns=True,
)
def reward_range(context: RuleContext, state: RuleState) -> Outcome:
    """Rewards are larger than Unity recommends.

    Unity's guidance is to keep the reward of each decision within -1 and 1. Larger rewards make large value
    losses, which can drown the policy's own updates.

    A note when the mean reward of an episode leaves that range (`episode`). Most runs that learn do this.
    A warning when `abs(reward) / (episode length + 1)` stays above `decision` for three summaries or more.
    ML-Agents only.

    Try: divide every reward in the agent's script by the factor that the warning gives.
    """
    rewards, lengths = context.curve(Metric.REWARD), context.curve(Metric.LENGTH)
    if not context.follows_unity or not len(rewards):
        return None
    size = window(len(rewards))
    recent = rewards.values[-size:]
    if len(rewards) >= 3 and len(lengths):
        decisions = np.interp(rewards.steps[-size:], lengths.steps, lengths.values).clip(0) + 1
        each = abs(recent) / decisions
        typical = level(each)
        bound = state.limits["decision"]
        if typical > 0.8 * bound if state.is_warning else min(typical, each[-3:].min()) > bound:
            return Finding(
                "warning",
                f"Reward is about {number(typical)} for each decision ({number(level(recent))} in episodes "
                f"of {number(level(decisions))}). Unity recommends at most {number(bound)}.",
                "Large rewards can make training unstable. Divide every reward in your agent's script by "
                f"{number(_round_up(typical / bound))}.",
            )
    if abs(extreme := float(recent[abs(recent).argmax()])) > (bound := state.limits["episode"]):
        return Finding(
            "note",
            f"Mean episode reward reached {number(extreme)}, outside [-{number(bound)}, {number(bound)}].",
            "That is harmless while each single decision earns between -1 and 1.",
        )
    return CLEAR


def _round_up(factor: float) -> float:
    power = 10.0 ** math.floor(math.log10(factor))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= factor)


@Rule("reward-flat", Question.REWARD, needs=PROGRESS, limits=FAIR_SHARE, rank=40, prunes="after a fair share")
def reward_flat(context: RuleContext, state: RuleState) -> Outcome:
    """Reward has not improved after a fair share of the budget.

    The level of the latest summaries is compared with the opening level, against the run's own noise.
    A fair share is `budget_share` of `max_steps`, or else `summaries` summaries with `updates` updates among
    them, as many people set `max_steps` far above what they will wait for. Group reward stands for reward
    under POCA, and ELO under self-play, which is slow and gets three times the summaries.

    Only a note when the run began from a trained model, or is already about as good as its best episode.

    Try: check that the agent can observe what it is paid for, and meets a reward by chance now and then. Add
    small rewards on the way, or an easier first task. If the learning rate is far from 3e-4, mend that first.
    """
    if not (stuck := is_stuck(context, state.alert is not None)):
        return CLEAR if stuck is False else None
    progress, name = context.progress, context.progress_metric.label
    if progress.trend is Trend.FALLEN and progress.ever_improved and not state.alert:
        return None
    seen = (
        f"{capitalised(name)} has not improved in {context.step:,} steps: it was {number(progress.start)} "
        f"and is {number(progress.now)}, with noise of {number(progress.noise)}."
    )
    if reason := no_need_to_improve(context):
        return Finding("note", seen, f"That may be fine, as {reason}.")
    return Finding("warning", seen, _what_to_try_when_flat(context))


def _what_to_try_when_flat(context: RuleContext) -> str:
    if advice.rate_is_suspect(context):
        return f"The learning rate is far from the usual range. {advice.sentence(advice.usual_rate(context))}"
    values = context.progress_curve.values
    if values.min() == values.max():
        return (
            "Every summary has the same value, so the agent may never meet a reward that depends on what it "
            "does. Check that your script gives one, and add small rewards on the way to the goal."
        )
    return (
        "Look at the reward design first: can the agent observe what it is paid for, and does it reach a "
        "reward by chance now and then? If not, add small rewards on the way, or start with an easier task."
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
    """Reward stays well below a level that it held.

    It fires when the latest summaries have given up `drop` of what the run had gained, beyond its own noise,
    three checks in a row. It resolves when most of that is back. A lesson is compared only with itself,
    because a dip after a lesson change is expected.

    Try: start from the best model that `train` kept, with a lower learning rate or a larger `buffer_size`.
    """
    if not state.alert and not may_have_fallen(context.progress_curve, state.limits["drop"]):
        return CLEAR
    progress = context.progress
    if context.progress_metric is Metric.ELO or progress.trend is Trend.EARLY:
        return None
    if progress.trend is not Trend.FALLEN:
        recovered = progress.peak - progress.latest <= 0.7 * progress.least_fall
        return CLEAR if recovered or not state.alert else None
    # Early on, reward often drops just because longer episodes begin to end.
    if progress.peak_gain < 1.5 and not context.had_fair_share(context.progress_curve):
        return None
    name = context.progress_metric.label
    return Finding(
        "warning",
        f"{capitalised(name)} fell from {number(progress.peak)}, which it held around step "
        f"{progress.peak_step:,}, to {number(progress.latest)}.",
        "If the game did not change, an update may have been too large. Go back to a checkpoint from before "
        f"the fall, and {advice.steadier_updates(context)}.",
    )


@Rule(
    "elo-falling", Question.REWARD, needs=(Metric.ELO,), limits={"points": 100}, fire_after=3, rank=20, prunes="at once"
)
def elo_falling(context: RuleContext, state: RuleState) -> Outcome:
    """Under self-play, the agent is losing to its own earlier versions.

    ELO should climb. It fires when ELO is `points` below a level that it held and has given up a third of its
    gain, or is half as many below its start. The trainer counts a win when an episode's last reward is positive,
    and a loss when it is negative, so a small penalty on the last step turns every draw into a loss.
    """
    progress = context.progress
    if progress.trend is Trend.EARLY:
        return None
    start = float(context.progress_curve.values[0])
    best = max(progress.peak, start)
    fall, least = best - progress.latest, max(state.limits["points"], (best - start) / 3)
    if start - progress.latest > state.limits["points"] / 2:
        least = min(least, state.limits["points"] / 2)
    if fall <= least:
        return CLEAR if fall < 0.6 * least else None
    return Finding(
        "warning",
        f"ELO fell from {number(best)} to {number(progress.latest)}.",
        "Check that each episode's last reward is positive for a win, negative for a loss and 0 for a draw. "
        f"If it is, {advice.lower_rate(context)}, or raise `self_play.window` for a wider range of opponents.",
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

    It fires when one of these signals, strength included, pays `ratio` times the size of the game's own
    reward, and reward is flat after a fair share of the budget. While the game pays nothing at all, such a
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
    amount = (
        f" from {number(strength)} to about {number(float(f'{strength * max(game / size, 0.01):.1g}'))}"
        if strength
        else ""
    )
    return Finding(
        "warning",
        f"The {signal} signal pays {number(size)} an episode and the game {number(game)}, while reward is flat.",
        f"The agent may be chasing that signal and not your reward. Lower its `strength`{amount}.",
    )

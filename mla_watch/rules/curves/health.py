"""Rules on whether training is happening at all."""

from bisect import bisect_right

import numpy as np

from mla_watch.measures.progress import measure
from mla_watch.model.finding import Finding, Subject
from mla_watch.model.logs.metrics import LOSSES, Metric
from mla_watch.model.wording import as_typed, did_you_mean, nearest, number, plural
from mla_watch.rules.advice import settings as advice
from mla_watch.rules.advice.game import only_failure_ends
from mla_watch.rules.advice.saved import go_back_before
from mla_watch.rules.context import RuleContext
from mla_watch.rules.rule import CLEAR, CheckResult, Question, Rule, RuleState
from mla_watch.sources.logs.history import History

MUST_BE_FINITE = (Metric.REWARD, Metric.GROUP_REWARD, *LOSSES, Metric.ENTROPY)
# A tag may skip a few summaries in the ordinary way.
LEAST_SILENCE = 10
# In a long run, a silence must also last one part in this many: for a tag, and for episodes.
TAG_PARTS, EPISODE_PARTS = 20, 10
# Summaries with no episode that are too many: after one has ended, and before any has. Under the third, all is well.
SINCE_AN_EPISODE, BEFORE_AN_EPISODE, USUAL_WITHOUT = 5, 3, 2
# Where Max Step may be yet to come, the silence must last this share of the run, and this many fair shares.
MOST_OF_THE_RUN, FAIR_SHARES = 0.5, 1.5
# Fewer summaries than this show no pace.
LEAST_SUMMARIES = 3
# With no settings on file, any usual buffer has filled within this many summaries.
WAIT_FOR_ANY_BUFFER = 100
# A first update later than this share of the budget leaves room for no second.
LATEST_UPDATE = 0.5
# A buffer should hold this many batches, and be no more than this share of the budget.
BATCHES, LARGEST_BUFFER = 4, 0.1
# Names this alike, from 0 to 1, differ by a slip of the hand.
TYPO = 0.85
BEFORE_MAX_STEP = (
    "Look at `Max Step` on the agent. If it is 0, set it, and call `EndEpisode()` when the agent succeeds or fails. "
    "If it is set, the agents have not reached it yet, so train for longer."
)


def watched_for_non_finite(history: History) -> list[str]:
    return [tag for metric in MUST_BE_FINITE for tag in history.tags(metric)]


@Rule("non-finite", Question.RUNNING, fire_after=1, prunes="at once", denies=Question.LOSSES, spoils_model=True)
def non_finite(context: RuleContext, state: RuleState) -> CheckResult:
    """Reward, a loss or entropy is NaN or infinite.

    Once NaN reaches the network's weights, the model is lost from that step on. It resolves if the values
    turn finite again. SAC logs NaN for the entropy coefficient of an action type that the agent does not
    have, which is harmless and ignored.
    """
    for tag in watched_for_non_finite(context.history):
        values = context.history.series[tag].values
        if not values or np.isfinite(values[-1]):
            continue
        is_reward = tag in (*context.history.tags(Metric.REWARD), *context.history.tags(Metric.GROUP_REWARD))
        # Some frameworks log NaN for reward until the first episode ends.
        if is_reward and not context.follows_unity and not len(context.tag_curve(tag)):
            continue
        # The network may have broken at any time after the last finite value.
        finite = context.tag_curve(tag)
        go_back = go_back_before(context.facts.saved, int(finite.steps[-1]) + 1 if len(finite) else 0)
        return Finding(
            "critical",
            f"{tag} is {number(values[-1])}.",
            "Look for a division by zero or a runaway value in the rewards and observations. If there is none, "
            f"{go_back}, and {advice.lower_rate(context)}.",
            advice.lower_rate(context).changes,
        )
    return CLEAR


@Rule(
    "no-episodes",
    Question.RUNNING,
    (Metric.ENTROPY,),
    {"gap": 4},
    fire_after=1,
    resolve_after=1,
    prunes="at once",
)
def no_episodes(context: RuleContext, state: RuleState) -> CheckResult:
    """Summaries arrive, but no episode ends.

    Reward is logged only when an episode ends, so there is nothing to judge. It fires when none has ended
    after the same wait as `reward-flat`, or when the wait is `gap` times the longest so far, and at least five
    summaries and a tenth of the run. Areas that start together reach Max Step together, and late. So while
    inspection has seen neither that nor a sudden stop, the wait must also be most of the run, and 1.5 times that
    of `reward-flat`. It is a note in a game of survival whose episodes had been getting longer. ML-Agents only.

    Try: call `EndEpisode()` on success and failure, and set the agent's Max Step above 0.
    """
    if not context.follows_unity:
        return None
    steps = context.history.steps
    ended = (
        context.curve(Metric.REWARD).steps
        if context.history.tags(Metric.REWARD)
        else context.curve(Metric.LENGTH).steps
    )
    last = int(ended[-1]) if len(ended) else 0
    # The current summary may yet bring its reward.
    silent = len(steps) - 1 - (bisect_right(steps, last) if len(ended) else 0)
    if silent < max(SINCE_AN_EPISODE if len(ended) else BEFORE_AN_EPISODE, len(steps) // EPISODE_PARTS):
        return CLEAR if silent < USUAL_WITHOUT else None
    if len(ended):
        longest = int(np.diff(ended, prepend=steps[0] if context.starts_mid_run else 0).max())
        if steps[-2] - last <= state.limits["gap"] * longest:
            return None
    elif not context.had_fair_share(context.curve(Metric.ENTROPY)):
        return None
    if len(ended) and only_failure_ends(context) and measure(context.curve(Metric.LENGTH)).ever_improved:
        seen = f"No episode has ended since step {last:,}. They had been getting longer, and only failing ends one."
        return Finding("note", seen, "The agent may no longer fail. With `Max Step` above 0, reward would be logged.")
    fix, case = "Call `EndEpisode()` when the agent succeeds or fails, and set `Max Step` on the agent above 0.", ""
    if _max_step_may_be_ahead(context):
        silence = context.curve(Metric.ENTROPY).since(last + 1)
        is_long = last < (1 - MOST_OF_THE_RUN) * context.step and context.had_fair_share(silence, FAIR_SHARES)
        if len(ended) and not (is_long or state.alert):
            return None
        fix, case = BEFORE_MAX_STEP, "before-max-step"
    return Finding(
        "warning",
        f"No episode has ended in {plural(silent, 'summary', 'summaries')}"
        + (f", since step {last:,}." if len(ended) else ", so there is no reward to judge."),
        fix,
        case=case,
    )


def _max_step_may_be_ahead(context: RuleContext) -> bool:
    looks = context.inspections
    has_stopped = any(change.kind == "episodes" for look in looks for change in look.changes)
    has_come = any(look.ending("max step") for look in looks) or context.curve(Metric.MAX_STEP_SHARE).values.any()
    return bool(looks) and not has_stopped and not has_come


@Rule(
    "no-updates",
    Question.RUNNING,
    (Metric.ENTROPY,),
    {"buffers": 3},
    fire_after=1,
    resolve_after=1,
    prunes="at once",
    denies=Question.LOSSES,
)
def no_updates(context: RuleContext, state: RuleState) -> CheckResult:
    """No loss has ever appeared, so the model is not being trained.

    Losses are logged only after an update. It fires after three summaries and `buffers` times the steps that
    the first update needs, or half of `max_steps` if that is sooner. With no settings on file it waits for 100
    summaries. ML-Agents only.

    Try: make `buffer_size` several times `batch_size`, and far below `max_steps`.
    """
    if not context.follows_unity or context.settings.get("inference"):
        return None
    if any(context.history.tags(metric) for metric in LOSSES):
        return CLEAR
    steps, settings = context.history.steps, context.settings
    batch, buffer, budget = settings.number("batch_size"), settings.number("buffer_size"), settings.max_steps
    needed = max(settings.number("buffer_init_steps") or 0, batch or 0) if advice.is_sac(context) else buffer
    waited = steps[-2] - (steps[0] if context.starts_mid_run else 0) if len(steps) > LEAST_SUMMARIES else 0
    latest = LATEST_UPDATE * (budget or np.inf)
    if waited <= min(state.limits["buffers"] * needed, latest) if needed else len(steps) <= WAIT_FOR_ANY_BUFFER:
        return None
    key = "buffer_init_steps" if advice.is_sac(context) else "buffer_size"
    # Room for some dozens of updates, of several batches each.
    fitting = round(budget // advice.ENOUGH_UPDATES) if budget else None
    if batch and buffer and batch > buffer:
        cause = f"`batch_size` ({as_typed(batch)}) is above `buffer_size` ({as_typed(buffer)})."
        edits = {"batch_size": (batch, max(1, round(buffer / BATCHES)))}
    elif needed and budget and fitting and needed > latest:
        cause = f"An update needs {as_typed(needed)} steps of the {as_typed(budget)} in `max_steps`."
        edits = {key: (needed, max(fitting, round(BATCHES * (batch or 1))))}
        if edits[key][1] > LARGEST_BUFFER * budget:
            edits = {"max_steps": (budget, round(advice.ENOUGH_UPDATES * needed))}
    else:
        cause, edits = "Check that the run is not in inference mode, and that `batch_size` is below `buffer_size`.", {}
    steps_to_take = [
        f" {'Raise' if new > old else 'Lower'} `{name}` to about {new}." for name, (old, new) in edits.items()
    ]
    changes = tuple(advice.edit(name, round(old), new) for name, (old, new) in edits.items())
    seen = f"No update in {context.step:,} steps: the agent is not learning."
    return Finding("warning", seen, cause + "".join(steps_to_take), changes)


@Rule("tag-missing", Question.RUNNING, limits={"gap": 5}, fire_after=1, resolve_after=1)
def tag_missing(context: RuleContext, state: RuleState) -> CheckResult:
    """A curve has stopped arriving, or the tag of a rule of yours never came.

    The verdict cannot see what is not logged. It fires when summaries go on, and reward, value loss, entropy or a
    tag that your own rule reads has been silent for `gap` times its longest wait so far, ten summaries and a
    twentieth of the run. A tag that never came is a warning when one with a like name did, and otherwise a note.
    """
    history, found = context.history, []
    own = {
        rule.tag: rule.id for rule in context.watch_config.custom_rules if rule.id not in context.watch_config.ignore
    }
    # Under ML-Agents, `no-episodes` speaks for reward, and a behavior that is at `max_steps` logs no more losses.
    metrics = [Metric.ENTROPY] + [Metric.REWARD] * (not context.follows_unity)
    metrics += [Metric.VALUE_LOSS] * (not context.has_used_budget and not context.settings.get("inference"))
    for tag in dict.fromkeys([*own, *(tag for metric in metrics for tag in history.tags(metric)[:1])]):
        if not history.series.get(tag):
            if tag in own and (len(history.steps) >= LEAST_SILENCE or context.is_over):
                hint = did_you_mean(tag, history.series, 1) if nearest(tag, history.series, 1, TYPO) else ""
                seen = f"No summary has the tag {tag!r}, so your rule {own[tag]} checks nothing."
                found.append(
                    Finding(
                        "warning" if hint else "note",
                        seen,
                        f"Check its `tag` in mla-watch.yaml.{hint}",
                        about=Subject("tag", tag),
                    )
                )
        elif history.is_on_step_axis(tag) and _has_stopped(context, tag, state.limits["gap"]):
            seen = f"{tag} has not been logged since step {history.series[tag].steps[-1]:,}, though summaries go on."
            found.append(
                Finding(
                    "warning",
                    seen,
                    "What is said of it is from before then. Find out what changed there.",
                    about=Subject("tag", tag),
                )
            )
    return found


def _has_stopped(context: RuleContext, tag: str, gap: float) -> bool:
    steps, own = context.history.steps, context.history.series[tag].steps
    silent = len(steps) - bisect_right(steps, own[-1])
    if len(own) < LEAST_SUMMARIES or silent < max(LEAST_SILENCE, len(steps) // TAG_PARTS):
        return False
    return bool(context.step - own[-1] > gap * np.diff(own).max())

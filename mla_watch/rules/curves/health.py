"""Rules on whether training is happening at all."""

import math
from bisect import bisect_right
from collections.abc import Iterator

import numpy as np

from mla_watch.measures.curves import Curve
from mla_watch.measures.progress import measure
from mla_watch.model.finding import Finding, Subject
from mla_watch.model.logs.metrics import LOSSES, Metric
from mla_watch.model.wording import as_typed, did_you_mean, nearest, number, plural
from mla_watch.rules.advice import settings as advice
from mla_watch.rules.advice.game import only_failure_ends
from mla_watch.rules.advice.saved import go_back_before
from mla_watch.rules.advice.settings import Remedy
from mla_watch.rules.context import RuleContext
from mla_watch.rules.rule import CLEAR, CheckResult, Question, Rule, RuleState

# Under this many summaries with no episode, all is well.
USUAL_WITHOUT = 2
# This many are too many: after an episode has ended, and before any has.
SINCE_AN_EPISODE = 5
BEFORE_AN_EPISODE = 3
# In a long run, a silence must also last one part in this many: for episodes, and for a tag.
EPISODE_PARTS = 10
TAG_PARTS = 20
# Where Max Step may be yet to come, the silence must last this share of the run, and this many fair shares.
MOST_OF_THE_RUN = 0.5
FAIR_SHARES = 1.5
# Fewer summaries than this show no pace.
LEAST_SUMMARIES = 3
# With no settings on file, any usual buffer has filled within this many summaries.
WAIT_FOR_ANY_BUFFER = 100
# A first update later than this share of the budget leaves room for no second.
LATEST_UPDATE = 0.5
# A buffer should hold this many batches, and be no more than this share of the budget.
BATCHES = 4
LARGEST_BUFFER = 0.1
# A tag may skip a few summaries in the ordinary way.
LEAST_SILENCE = 10
# Names this alike, from 0 to 1, differ by a slip of the hand.
TYPO = 0.85


@Rule("non-finite", Question.RUNNING, fire_after=1, prunes="at once", denies=Question.LOSSES, spoils_model=True)
def non_finite(context: RuleContext) -> CheckResult:
    """Reward, a loss or entropy is NaN or infinite.

    Once NaN reaches the network's weights, the model is lost from that step on. It resolves if the values
    turn finite again. SAC logs NaN for the entropy coefficient of an action type that the agent does not
    have, which is harmless and ignored.
    """
    history = context.history
    for tag in context.must_be_finite_tags:
        values = history.series[tag].values
        if not values or math.isfinite(values[-1]):
            continue
        finite = context.tag_curve(tag)
        is_reward = tag in (*history.tags(Metric.REWARD), *history.tags(Metric.GROUP_REWARD))
        # Some frameworks log NaN for reward until the first episode ends.
        if is_reward and not context.follows_unity and not len(finite):
            continue
        # The network may have broken at any time after the last finite value.
        spoiled_from = int(finite.steps[-1]) + 1 if len(finite) else 0
        lower = advice.lower_rate(context)
        fix = (
            "Look for a division by zero or a runaway value in the rewards and observations. If there is none, "
            f"{go_back_before(context.facts.saved, spoiled_from)}, and {lower}."
        )
        return Finding("critical", f"{tag} is {number(values[-1])}.", fix, lower.changes)
    return CLEAR


@Rule(
    "no-episodes",
    Question.RUNNING,
    needs=(Metric.ENTROPY,),
    limits={"gap": 4},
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
    ended = context.curve(Metric.REWARD if context.history.tags(Metric.REWARD) else Metric.LENGTH)
    # The current summary may yet bring its reward.
    silent = len(steps) - 1
    too_many = BEFORE_AN_EPISODE
    if len(ended):
        silent -= bisect_right(steps, int(ended.steps[-1]))
        too_many = SINCE_AN_EPISODE
    if silent < max(too_many, len(steps) // EPISODE_PARTS):
        return CLEAR if silent < USUAL_WITHOUT else None

    seen = f"No episode has ended in {plural(silent, 'summary', 'summaries')}"
    if len(ended):
        return _episodes_stopped(context, state, ended, seen)
    if not context.had_fair_share(context.curve(Metric.ENTROPY)):
        return None
    return _no_episodes_warning(context, f"{seen}, so there is no reward to judge.")


def _episodes_stopped(context: RuleContext, state: RuleState, ended: Curve, seen: str) -> Finding | None:
    """The finding on a run whose episodes ended at the steps of `ended`, and no longer do. None if too soon."""
    steps = context.history.steps
    last = int(ended.steps[-1])
    longest_wait = int(np.diff(ended.steps, prepend=steps[0] if context.starts_mid_run else 0).max())
    if steps[-2] - last <= state.limits["gap"] * longest_wait:
        return None
    if only_failure_ends(context) and measure(context.curve(Metric.LENGTH)).ever_improved:
        return Finding(
            "note",
            f"No episode has ended since step {last:,}. They had been getting longer, and only failing ends one.",
            "The agent may no longer fail. With `Max Step` above 0, reward would be logged.",
        )
    if _max_step_may_be_ahead(context) and not state.alert:
        silence = context.curve(Metric.ENTROPY).since(last + 1)
        is_most_of_the_run = last < (1 - MOST_OF_THE_RUN) * context.step
        if not (is_most_of_the_run and context.had_fair_share(silence, times=FAIR_SHARES)):
            return None
    return _no_episodes_warning(context, f"{seen}, since step {last:,}.")


def _no_episodes_warning(context: RuleContext, message: str) -> Finding:
    if _max_step_may_be_ahead(context):
        fix = (
            "Look at `Max Step` on the agent. If it is 0, set it, and call `EndEpisode()` when the agent succeeds or "
            "fails. If it is set, the agents have not reached it yet, so train for longer."
        )
        return Finding("warning", message, fix, case="before-max-step")
    fix = "Call `EndEpisode()` when the agent succeeds or fails, and set `Max Step` on the agent above 0."
    return Finding("warning", message, fix)


def _max_step_may_be_ahead(context: RuleContext) -> bool:
    """Whether inspection has seen neither Max Step nor a sudden stop of episodes."""
    looks = context.inspections
    has_stopped = any(change.kind == "episodes" for look in looks for change in look.changes)
    has_come = any(look.ending("max step") for look in looks) or context.curve(Metric.MAX_STEP_SHARE).values.any()
    return bool(looks) and not has_stopped and not has_come


@Rule(
    "no-updates",
    Question.RUNNING,
    needs=(Metric.ENTROPY,),
    limits={"buffers": 3},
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
    if not _is_update_overdue(context, state.limits["buffers"]):
        return None
    remedy = _way_to_an_update(context)
    seen = f"No update in {context.step:,} steps: the agent is not learning."
    return Finding("warning", seen, remedy.clause, remedy.changes)


def _steps_to_first_update(context: RuleContext) -> float | None:
    settings = context.settings
    if advice.is_sac(context):
        return max(settings.number("buffer_init_steps") or 0, settings.number("batch_size") or 0)
    return settings.number("buffer_size")


def _is_update_overdue(context: RuleContext, buffers: float) -> bool:
    """Whether the first update should have come by now, allowing `buffers` times the steps that it needs."""
    steps = context.history.steps
    needed = _steps_to_first_update(context)
    if not needed:
        return len(steps) > WAIT_FOR_ANY_BUFFER
    waited = 0
    if len(steps) > LEAST_SUMMARIES:
        waited = steps[-2] - (steps[0] if context.starts_mid_run else 0)
    return waited > min(buffers * needed, LATEST_UPDATE * (context.settings.max_steps or math.inf))


def _way_to_an_update(context: RuleContext) -> Remedy:
    """Why no update has come, and the setting to change."""
    batch = context.settings.number("batch_size")
    buffer = context.settings.number("buffer_size")
    if batch and buffer and batch > buffer:
        cause = f"`batch_size` ({as_typed(batch)}) is above `buffer_size` ({as_typed(buffer)})."
        return _with_edit(cause, "batch_size", batch, max(1, round(buffer / BATCHES)))

    budget = context.settings.max_steps or 0
    needed = _steps_to_first_update(context)
    # Room for some dozens of updates, of several batches each.
    fitting = round(budget // advice.ENOUGH_UPDATES)
    if needed and fitting and needed > LATEST_UPDATE * budget:
        cause = f"An update needs {as_typed(needed)} steps of the {as_typed(budget)} in `max_steps`."
        smaller = max(fitting, round(BATCHES * (batch or 1)))
        if smaller > LARGEST_BUFFER * budget:
            return _with_edit(cause, "max_steps", budget, round(advice.ENOUGH_UPDATES * needed))
        return _with_edit(cause, "buffer_init_steps" if advice.is_sac(context) else "buffer_size", needed, smaller)
    return Remedy("Check that the run is not in inference mode, and that `batch_size` is below `buffer_size`.")


def _with_edit(cause: str, key: str, old: float, new: int) -> Remedy:
    """A remedy that states the `cause`, and then says to change the setting `key` to `new`."""
    verb = "Raise" if new > old else "Lower"
    return Remedy(f"{cause} {verb} `{key}` to about {new}.", (advice.edit(key, round(old), new),))


@Rule("tag-missing", Question.RUNNING, limits={"gap": 5}, fire_after=1, resolve_after=1)
def tag_missing(context: RuleContext, state: RuleState) -> Iterator[Finding]:
    """A curve has stopped arriving, or the tag of a rule of yours never came.

    The verdict cannot see what is not logged. It fires when summaries go on, and reward, value loss, entropy or a
    tag that your own rule reads has been silent for `gap` times its longest wait so far, ten summaries and a
    twentieth of the run. A tag that never came is a warning when one with a like name did, and otherwise a note.
    """
    history = context.history
    options = context.watch_config
    own_rules = {rule.tag: rule.id for rule in options.custom_rules if rule.id not in options.ignore}
    for tag in dict.fromkeys([*own_rules, *_tags_that_should_go_on(context)]):
        if not history.series.get(tag):
            if tag in own_rules and (len(history.steps) >= LEAST_SILENCE or context.is_over):
                yield _never_came(context, tag, own_rules[tag])
        elif history.is_on_step_axis(tag) and _has_stopped(context, tag, state.limits["gap"]):
            yield Finding(
                "warning",
                f"{tag} has not been logged since step {history.series[tag].steps[-1]:,}, though summaries go on.",
                "What is said of it is from before then. Find out what changed there.",
                about=Subject("tag", tag),
            )


def _tags_that_should_go_on(context: RuleContext) -> list[str]:
    metrics = [Metric.ENTROPY]
    # Under ML-Agents, `no-episodes` speaks for reward.
    if not context.follows_unity:
        metrics.append(Metric.REWARD)
    # A behavior that is at `max_steps` logs no more losses.
    if not context.has_used_budget and not context.settings.get("inference"):
        metrics.append(Metric.VALUE_LOSS)
    return [tag for metric in metrics for tag in context.history.tags(metric)[:1]]


def _never_came(context: RuleContext, tag: str, rule_id: str) -> Finding:
    """The finding on a tag that a user's own rule reads and no summary has. A warning if it looks like a typo."""
    logged = context.history.series
    seen = f"No summary has the tag {tag!r}, so your rule {rule_id} checks nothing."
    fix = "Check its `tag` in mla-watch.yaml."
    if nearest(tag, logged, most=1, cutoff=TYPO):
        return Finding("warning", seen, fix + did_you_mean(tag, logged, most=1), about=Subject("tag", tag))
    return Finding("note", seen, fix, about=Subject("tag", tag))


def _has_stopped(context: RuleContext, tag: str, gap: float) -> bool:
    """Whether a tag has been silent for many summaries, and for over `gap` times its longest wait so far."""
    steps = context.history.steps
    tag_steps = context.history.series[tag].steps
    silent = len(steps) - bisect_right(steps, tag_steps[-1])
    if len(tag_steps) < LEAST_SUMMARIES or silent < max(LEAST_SILENCE, len(steps) // TAG_PARTS):
        return False
    return bool(context.step - tag_steps[-1] > gap * np.diff(tag_steps).max())

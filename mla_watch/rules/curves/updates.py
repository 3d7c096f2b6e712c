"""The rule on how much an update changes the policy."""

from dataclasses import replace
from statistics import median

from mla_watch.measures.curves import level
from mla_watch.measures.progress import Trend
from mla_watch.model.finding import Finding
from mla_watch.model.logs.metrics import Metric
from mla_watch.model.wording import number
from mla_watch.rules.advice import settings as advice
from mla_watch.rules.context import RuleContext
from mla_watch.rules.harm import is_harmed
from mla_watch.rules.rule import CLEAR, PROGRESS, CheckResult, Question, Rule, RuleState
from mla_watch.rules.suspects import as_suspects, is_held_back, suspect

LIMITS = {"large": 0.15, "clipped": 0.5, "small": 2e-5}
# One or two updates may be odd by chance.
LEAST_POINTS = 3
# Above this rate, large updates need no harm to be seen first.
WRECKING_RATE = 10 * advice.HIGH_RATE


@Rule("update-size", Question.LOSSES, needs=(Metric.KL, *PROGRESS), limits=LIMITS, fire_after=1)
def update_size(context: RuleContext, state: RuleState) -> CheckResult:
    """Updates change the policy far too much, or hardly at all.

    The KL divergence says how much one update changes the agent's choices. It is too large above `large`, or when
    `clipped` of the experience is clipped, and too small under `small`. With a learning rate far from the usual
    range, it is a note until reward stalls. With a usual one, it is a suspect. This is the evidence behind advice
    on the learning rate.

    Try: change `learning_rate` by a factor of three or more.
    """
    if len(context.curve(Metric.KL)) < LEAST_POINTS:
        return None
    finding = _too_large(context, state) or _too_small(context, state)
    if not finding:
        return CLEAR
    if finding.is_warning:
        return finding
    # With an unusual rate beside the measured size, only the harm is still to be seen.
    if advice.rate_is_suspect(context):
        return replace(finding, severity="warning") if is_held_back(context, state) else finding
    unsure = suspect(finding.message, f"That may do no harm. {finding.fix}", finding.changes)
    return as_suspects(context, state, [unsure])


def _too_large(context: RuleContext, state: RuleState) -> Finding | None:
    """The finding that updates change the policy far too much, or None.

    It goes by the later half of the run, or by one huge update that the run has not got over.
    """
    kl = context.curve(Metric.KL).values
    clipped = context.curve(Metric.CLIP_FRACTION).values
    half = max(LEAST_POINTS, len(kl) // 2)
    size = level(kl[-half:])
    clipped_share = level(clipped[-half:]) if len(clipped) else 0
    rate = advice.learning_rate(context) or 0
    # Once a huge update has left the policy no choice, later ones have nothing left to change.
    had_huge_update = rate > advice.HIGH_RATE and kl.max() > state.limits["large"]
    if size > state.limits["large"] or clipped_share > state.limits["clipped"]:
        measured = f"is {number(size)}"
    elif had_huge_update and context.progress.trend is not Trend.RISING and (state.alert or not context.has_improved):
        measured = f"reached {number(kl.max())}"
    else:
        return None
    remedy = advice.lower_rate(context)
    seen = f"Updates change the agent far too much: the change (KL) {measured}, where about 0.01 is usual."
    fix = f"Such updates can throw away what was learned. {remedy.sentence}"
    if rate > WRECKING_RATE and not context.has_improved:
        return Finding("warning", seen, fix, remedy.changes, case="hopeless-rate")
    return Finding("note", seen, fix, remedy.changes)


def _too_small(context: RuleContext, state: RuleState) -> Finding | None:
    """The finding that updates hardly change the policy at a low learning rate, or None.

    It goes by the first half of the run, as a linear schedule ends at 0.
    """
    rate = advice.learning_rate(context)
    # With a usual rate, small updates only mean that there is nothing to learn.
    if rate is None or rate >= advice.BELOW_USUAL_RATE:
        return None
    kl = abs(context.curve(Metric.KL).values)
    size = float(median(kl[: max(LEAST_POINTS, len(kl) // 2)]))
    # `normalize` moves the policy a little by itself, so a rate this low needs no more evidence.
    is_hopeless = rate <= advice.HOPELESS_RATE
    if size < state.limits["small"]:
        seen = f"Updates hardly change the agent: the change (KL) is {number(size)}, where about 0.01 is usual."
    elif is_hopeless and is_harmed(context, state.is_warning):
        seen = f"At a learning rate of {number(rate)}, updates hardly change the network."
    else:
        return None
    remedy = advice.higher_rate(context)
    if is_hopeless and not context.has_improved and not context.is_warm_start:
        return Finding("warning", seen, remedy.sentence, remedy.changes, case="hopeless-rate")
    return Finding("note", seen, remedy.sentence, remedy.changes)

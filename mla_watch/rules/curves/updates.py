"""The rule on how much an update changes the policy."""

from dataclasses import replace

import numpy as np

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


@Rule("update-size", Question.LOSSES, (Metric.KL, *PROGRESS), LIMITS, fire_after=1)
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
    if not isinstance(finding, Finding):
        return CLEAR
    if finding.severity != "note":
        return finding
    # With an unusual rate beside the measured size, only the harm is still to be seen.
    if advice.rate_is_suspect(context):
        return replace(finding, severity="warning") if is_held_back(context, state) else finding
    return as_suspects(
        context, state, [suspect(finding.message, f"That may do no harm. {finding.fix}", finding.changes)]
    )


def _too_large(context: RuleContext, state: RuleState) -> CheckResult:
    kl, clipped = (context.curve(metric).values for metric in (Metric.KL, Metric.CLIP_FRACTION))
    rate, half = advice.learning_rate(context) or 0, max(LEAST_POINTS, len(kl) // 2)
    size, share = level(kl[-half:]), level(clipped[-half:]) if len(clipped) else 0
    is_large = size > state.limits["large"] or share > state.limits["clipped"]
    # Once a huge update has left the policy no choice, later ones have nothing left to change.
    has_wrecked = (
        rate > advice.HIGH_RATE and kl.max() > state.limits["large"] and context.progress.trend is not Trend.RISING
    )
    if not is_large and not (has_wrecked and (not context.has_improved or state.alert)):
        return None
    remedy = advice.lower_rate(context)
    is_certain = rate > WRECKING_RATE and not context.has_improved
    seen = f"is {number(size)}" if is_large else f"reached {number(kl.max())}"
    return Finding(
        "warning" if is_certain else "note",
        f"Updates change the agent far too much: the change (KL) {seen}, where about 0.01 is usual.",
        f"Such updates can throw away what was learned. {remedy.sentence}",
        remedy.changes,
        case="hopeless-rate" if is_certain else "",
    )


def _too_small(context: RuleContext, state: RuleState) -> CheckResult:
    """By the first half, as a linear schedule ends at 0. With a usual rate, it only means nothing to learn."""
    kl, rate = abs(context.curve(Metric.KL).values), advice.learning_rate(context)
    size = float(np.median(kl[: max(LEAST_POINTS, len(kl) // 2)]))
    if rate is None or rate >= advice.BELOW_USUAL_RATE:
        return None
    # `normalize` moves the policy a little by itself, so a rate this low needs no more evidence.
    is_hopeless = rate <= advice.HOPELESS_RATE
    if size >= state.limits["small"] and not (is_hopeless and is_harmed(context, state.is_warning)):
        return None
    remedy = advice.higher_rate(context)
    seen = f"Updates hardly change the agent: the change (KL) is {number(size)}, where about 0.01 is usual."
    if size >= state.limits["small"]:
        seen = f"At a learning rate of {number(rate)}, updates hardly change the network."
    if is_hopeless and not context.has_improved and not context.is_warm_start:
        return Finding("warning", seen, remedy.sentence, remedy.changes, case="hopeless-rate")
    return Finding("note", seen, remedy.sentence, remedy.changes)

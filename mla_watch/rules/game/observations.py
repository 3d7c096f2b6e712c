"""Rules on whether the agent can learn from what it observes."""

import math

from mla_watch.model.finding import Finding, Subject
from mla_watch.model.logs.inspection import Inspection
from mla_watch.model.project.running import NO_NAMES, Names
from mla_watch.model.wording import capitalised, number
from mla_watch.rules.advice import settings as advice
from mla_watch.rules.advice.game import fullest
from mla_watch.rules.context import RuleContext
from mla_watch.rules.recorded import RecordedPlay
from mla_watch.rules.rule import CheckResult, RuleState, game_rule
from mla_watch.rules.suspects import as_suspects, listed, suspect

from .constant import LEAST_LENGTH

SCALE_LIMITS = {"large": 5, "certain": 40}
# A score this near its bar is unknown.
NEAR_MISS = 0.1
# Where penalties are predicted, rewards are suspected only with an AUC that is as good as chance.
CHANCE = 0.58


@game_rule("observation-scale", limits=SCALE_LIMITS)
def observation_scale(context: RuleContext, state: RuleState) -> CheckResult:
    """Observations are far outside -1 to 1, and `normalize` is off.

    A network learns badly from large numbers, such as world coordinates. A warning when a value is typically above
    `certain`, and a suspect when it is above `large`.

    Try: set `normalize: true`, or observe positions relative to the agent and divide by their largest value.
    """
    found = scale_findings(
        context.inspections[-1], bool(context.settings.get("normalize")), context.names, **state.limits
    )
    return as_suspects(context, state, found)


def scale_findings(
    inspection: Inspection,
    normalize: bool,
    names: Names = NO_NAMES,
    large: float = SCALE_LIMITS["large"],
    certain: float = SCALE_LIMITS["certain"],
) -> list[Finding]:
    found, remedy = [], advice.NORMALIZE
    for sensor in inspection.sensors if not normalize else ():
        sizes = [math.hypot(mean, std) for mean, std in zip(sensor.mean, sensor.std, strict=False)]
        if sensor.is_camera or not (indices := [index for index, size in enumerate(sizes) if size > large]):
            continue
        worst, subject = max(indices, key=sizes.__getitem__), Subject("sensor", sensor.name)
        span = f"from {number(sensor.low[worst])} to {number(sensor.high[worst])}"
        location = names.location(sensor.name, worst)
        which = f"{capitalised(listed(indices, 'observation'))} of {sensor.name}" + names.aside(sensor.name, indices)
        if len(indices) > 1:
            seen = which + f" are far outside [-1, 1]: number {worst} runs {span}."
        else:
            seen = which + f" runs {span}, far outside [-1, 1]."
        if sizes[worst] > certain:
            fix = f"{remedy.sentence} Or observe local positions, scaled to [-1, 1], in `CollectObservations`."
            found.append(Finding("warning", seen, fix, remedy.changes, about=subject, location=location))
        else:
            fix = f"That may do no harm. To find out, {remedy}, and train again."
            found.append(suspect(seen, fix, remedy.changes, subject, location=location))
    return found


@game_rule("observation-uninformative", limits={"auc": 0.75, "explained": 0.3})
def observation_uninformative(context: RuleContext, state: RuleState) -> CheckResult:
    """No link showed between the observations and the reward.

    Always a suspect. It comes when every value that changes seems drawn anew at each decision, or when nothing
    observed predicts the moment of a rare reward or penalty (`auc`; 0.5 is chance) or the size of a frequent reward
    (`explained`). Each sensor is also tried alone. That test is not made for cameras or grids, for over 64 values, or
    with `memory`. Reward that has risen clears it.

    Try: add what the reward depends on to `CollectObservations`, such as the target's position.
    """
    looks, latest, limits = context.inspections, context.inspections[-1], state.limits
    location = context.names.agent.observations.location if context.names.agent else None
    margins, surest = (
        [margin for look in some if (margin := _margin(look, limits["auc"], limits["explained"])) is not None]
        for some in (looks, fullest(looks))
    )
    if _is_noise(latest) and max(look.mean_length for look in looks) >= LEAST_LENGTH:
        # An agent that acts on noise makes it predict a little, so it takes more than that to end the suspicion.
        if (_margin(latest, limits["auc"], limits["explained"]) or 0) > (NEAR_MISS if state.alert else 0):
            return []
        # In a game of cards or dice, what is drawn anew still decides what an action earns.
        if not state.alert and any(action.has_effect for action in latest.actions):
            return []
        names = ", ".join(sensor.name for sensor in latest.sensors if sensor.noisy)
        seen = f"The values of {names} look like noise: no link showed to the values before, nor to the reward."
        fix = (
            "That may be right in a game of chance. Check that `CollectObservations` reads the real state of the game."
        )
        return as_suspects(context, state, [suspect(seen, fix, case="noise", location=location)])
    if not surest or max(surest) > -NEAR_MISS or max(margins) >= 0:
        return []
    if context.settings.has_section("network_settings.memory"):
        return []
    if context.has_improved or not any(sensor.changes_in_episode for sensor in latest.sensors):
        return []
    seen, case = "No observation was found to predict the reward.", ""
    if any((look.penalty_auc or 0) > limits["auc"] - NEAR_MISS for look in looks):
        if any((look.reward_auc or 0) > CHANCE for look in looks):
            return []
        seen, case = "The observations predict the penalties, but none was found to predict the rewards.", "in-part"
    fix = (
        "This may be wrong, as the test is a simple one. Ask whether you could play from those numbers alone. If not, "
        f"add what is missing to `CollectObservations`, such as where the target is.{context.names.linted.stale}"
    )
    return as_suspects(context, state, [suspect(seen, fix, case=case, location=location)])


def _margin(look: Inspection, auc: float, explained: float) -> float | None:
    """How far the test of rewards is above its bar. None if it was not made."""
    if look.reward_auc is not None:
        return look.reward_auc - auc
    return None if look.reward_explained is None else look.reward_explained - explained


def _is_noise(look: Inspection) -> bool:
    return 0 < sum(std > 0 for sensor in look.sensors for std in sensor.std) == sum(each.noisy for each in look.sensors)


@observation_scale.also
def scale_in_recording(play: RecordedPlay) -> CheckResult:
    return scale_findings(play.inspection, play.normalize, play.names)

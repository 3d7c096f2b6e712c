"""Rules on whether the agent can learn from what it observes."""

import math
from collections.abc import Sequence

from mla_watch.model.finding import Finding, Subject
from mla_watch.model.location import Location
from mla_watch.model.logs.inspection import Inspection, Sensor
from mla_watch.model.project.running import Names
from mla_watch.model.wording import number
from mla_watch.rules.advice.game import LEAST_LENGTH_FOR_CHANGE, fullest
from mla_watch.rules.advice.settings import NORMALIZE
from mla_watch.rules.context import RuleContext
from mla_watch.rules.descriptions.game import describe_observations
from mla_watch.rules.recorded import RecordedPlay
from mla_watch.rules.rule import CheckResult, RuleState, game_rule
from mla_watch.rules.suspects import as_suspects, suspect

# A score this near its bar is unknown.
NEAR_MISS = 0.1
# Where penalties are predicted, rewards are suspected only with an AUC that is as good as chance.
CHANCE = 0.58


@game_rule("observation-scale", limits={"large": 5, "certain": 40})
def observation_scale(context: RuleContext, state: RuleState) -> CheckResult:
    """Observations are far outside -1 to 1, and `normalize` is off.

    A network learns badly from large numbers, such as world coordinates. A warning when a value is typically above
    `certain`, and a suspect when it is above `large`.

    Try: set `normalize: true`, or observe positions relative to the agent and divide by their largest value.
    """
    if context.settings.get("normalize"):
        return []
    return as_suspects(context, state, _scale_findings(context.inspections[-1], context.names, state))


@observation_scale.also
def scale_in_recording(play: RecordedPlay, state: RuleState) -> CheckResult:
    return [] if play.normalize else _scale_findings(play.inspection, play.names, state)


def _scale_findings(inspection: Inspection, names: Names, state: RuleState) -> list[Finding]:
    """A finding for each sensor, cameras aside, whose values are far outside -1 to 1."""
    findings = (_check_scale(sensor, names, state) for sensor in inspection.sensors if not sensor.is_camera)
    return [finding for finding in findings if finding]


def _check_scale(sensor: Sensor, names: Names, state: RuleState) -> Finding | None:
    """The finding, if any, on one sensor's large values: a warning above `certain`, and a suspect above `large`."""
    sizes = [math.hypot(mean, std) for mean, std in zip(sensor.mean, sensor.std, strict=False)]
    large = [index for index, size in enumerate(sizes) if size > state.limits["large"]]
    if not large:
        return None
    worst = max(large, key=lambda index: sizes[index])
    span = f"from {number(sensor.low[worst])} to {number(sensor.high[worst])}"
    seen = describe_observations(large, sensor.name, names)
    if len(large) > 1:
        seen += f" are far outside [-1, 1]: number {worst} runs {span}."
    else:
        seen += f" runs {span}, far outside [-1, 1]."
    subject = Subject("sensor", sensor.name)
    location = names.location(sensor.name, worst)
    if sizes[worst] > state.limits["certain"]:
        fix = f"{NORMALIZE.sentence} Or observe local positions, scaled to [-1, 1], in `CollectObservations`."
        return Finding("warning", seen, fix, NORMALIZE.changes, about=subject, location=location)
    fix = f"That may do no harm. To find out, {NORMALIZE}, and train again."
    return suspect(seen, fix, NORMALIZE.changes, about=subject, location=location)


@game_rule("observation-uninformative", limits={"auc": 0.75, "explained": 0.3})
def observation_uninformative(context: RuleContext, state: RuleState) -> CheckResult:
    """No link showed between the observations and the reward.

    Always a suspect. It comes when every value that changes seems drawn anew at each decision, or when nothing
    observed predicts the moment of a rare reward or penalty (`auc`; 0.5 is chance) or the size of a frequent reward
    (`explained`). Each sensor is also tried alone. That test is not made for cameras or grids, for over 64 values, or
    with `memory`. Reward that has risen clears it.

    Try: add what the reward depends on to `CollectObservations`, such as the target's position.
    """
    looks = context.inspections
    if _is_noise(looks[-1]) and max(look.mean_length for look in looks) >= LEAST_LENGTH_FOR_CHANGE:
        finding = _only_noise(context, state)
    else:
        finding = _nothing_predicts(context, state)
    return as_suspects(context, state, [finding]) if finding else []


def _is_noise(look: Inspection) -> bool:
    """Whether every value that changes seems drawn anew at each decision."""
    changing = sum(std > 0 for sensor in look.sensors for std in sensor.std)
    return 0 < changing == sum(sensor.noisy for sensor in look.sensors)


def _only_noise(context: RuleContext, state: RuleState) -> Finding | None:
    """The suspect on observations that look like noise. None if they predict the reward, or may be a game of chance."""
    latest = context.inspections[-1]
    # An agent that acts on noise makes it predict a little, so it takes more than that to end the suspicion.
    enough = NEAR_MISS if state.alert else 0
    if any(margin > enough for margin in _margins([latest], state)):
        return None
    # In a game of cards or dice, what is drawn anew still decides what an action earns.
    if not state.alert and any(action.has_effect for action in latest.actions):
        return None
    sensors = ", ".join(sensor.name for sensor in latest.sensors if sensor.noisy)
    return suspect(
        f"The values of {sensors} look like noise: no link showed to the values before, nor to the reward.",
        "That may be right in a game of chance. Check that `CollectObservations` reads the real state of the game.",
        case="noise",
        location=_where_observed(context.names),
    )


def _nothing_predicts(context: RuleContext, state: RuleState) -> Finding | None:
    """The suspect that no observation predicts the reward. None if one may, or if the test does not apply."""
    looks = context.inspections
    surest = _margins(fullest(looks), state)
    if not surest or max(surest) > -NEAR_MISS or max(_margins(looks, state)) >= 0:
        return None
    if context.settings.has_section("network_settings.memory"):
        return None
    if context.has_improved or not any(sensor.changes_in_episode for sensor in looks[-1].sensors):
        return None
    fix = (
        "This may be wrong, as the test is a simple one. Ask whether you could play from those numbers alone. If not, "
        f"add what is missing to `CollectObservations`, such as where the target is.{context.names.record_again()}"
    )
    location = _where_observed(context.names)
    predicts_penalties = any((look.penalty_auc or 0) > state.limits["auc"] - NEAR_MISS for look in looks)
    if not predicts_penalties:
        return suspect("No observation was found to predict the reward.", fix, location=location)
    if any((look.reward_auc or 0) > CHANCE for look in looks):
        return None
    seen = "The observations predict the penalties, but none was found to predict the rewards."
    return suspect(seen, fix, case="in-part", location=location)


def _margins(looks: Sequence[Inspection], state: RuleState) -> list[float]:
    """How far above its bar the observations' score at predicting reward is, in each look that tested it."""
    margins = []
    for look in looks:
        if look.reward_auc is not None:
            margins.append(look.reward_auc - state.limits["auc"])
        elif look.reward_explained is not None:
            margins.append(look.reward_explained - state.limits["explained"])
    return margins


def _where_observed(names: Names) -> Location | None:
    return names.agent.observations.location if names.agent else None

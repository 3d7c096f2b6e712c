"""Rules on what the agent observes."""

import math
from collections.abc import Sequence
from dataclasses import replace

from mla_watch.diagnosis import advice
from mla_watch.diagnosis.alerts import Outcomes
from mla_watch.diagnosis.context import RuleContext
from mla_watch.diagnosis.harm import is_harmed
from mla_watch.diagnosis.rule import RuleState, game_rule
from mla_watch.diagnosis.suspects import as_suspects, listed
from mla_watch.findings import Finding, Subject
from mla_watch.logs.inspection import Inspection, Sensor
from mla_watch.wording import capitalised, number

SCALE_LIMITS = {"large": 5, "certain": 40}
# Under this many decisions an episode, nothing can be expected to change within one.
LEAST_LENGTH = 3
LEAST_DECISIONS, FULL_SAMPLE = 1000, 7500
AUC_MARGIN = 0.1


@game_rule("observation-constant")
def observation_constant(context: RuleContext, state: RuleState) -> Outcomes:
    """Observations never change.

    A warning when no sensor changes at all or within an episode, when a camera is blank, or when Unity's log says
    that it filled a Vector Sensor up with zeros. One unchanging sensor among others, or zeros at the end of one,
    is a note until reward stalls: Unity's own examples have constant observations, and learn.

    Try: look at `CollectObservations`, and at Space Size in Behavior Parameters.
    """
    found = constant_findings(context.inspections[-1], bool(context.settings.get("no_graphics")), context.inspections)
    is_stuck = any(each.severity == "note" for each in found) and is_harmed(context, state.is_warning)
    return [
        replace(each, severity="warning" if is_stuck else "note", evidence="suspected")
        if each.severity == "note"
        else each
        for each in found
    ]


def constant_findings(inspection: Inspection, no_graphics: bool, earlier: Sequence[Inspection] = ()) -> list[Finding]:
    """A value that changed in an `earlier` look is fine: a trained agent may simply stay away from what changes it."""
    sensors, found = inspection.sensors, []
    decisions = sum(each.decisions for each in earlier or [inspection])
    for index, sensor in enumerate(sensors):
        past = [each.sensors[index] for each in earlier or [inspection]]
        if sensor.is_camera and sensor.low == sensor.high:
            why = (
                "--no-graphics turns cameras off, so leave it out."
                if no_graphics
                else ("Check the Camera of the Camera Sensor, what it looks at, and its culling mask.")
            )
            found.append(
                Finding(
                    "warning",
                    f"The camera {sensor.name} sends a blank picture.",
                    why,
                    subject=Subject("sensor", sensor.name),
                )
            )
        elif padded := _padding(inspection, sensor, past):
            found.append(padded)
        elif not any(each.changes for each in past) and any(each.changes for each in sensors):
            remedy = (
                "Check what it is attached to. A ray sensor needs colliders within reach, with its Detectable Tags."
            )
            found.append(
                Finding("note", f"{sensor.name} never changes.", remedy, subject=Subject("sensor", sensor.name))
            )
    if any(each.severity == "warning" for each in found) or decisions < LEAST_DECISIONS:
        return found
    if inspection.mean_length < LEAST_LENGTH or any(sensor.changes_in_episode for sensor in sensors):
        return found
    names = ", ".join(sensor.name for sensor in sensors)
    # Where episodes or rewards differ, the agent does move.
    if inspection.rewards.varied or len(inspection.endings) > 1 or inspection.ending("plain"):
        remedy = "Read the current values in `CollectObservations`, not ones stored in `Start` or `OnEpisodeBegin`."
    else:
        remedy = (
            "Check that `CollectObservations` reads the current values, and that `OnActionReceived` moves the agent."
        )
    seen = f"Nothing in {names} ever changes, so the agent is blind."
    if any(sensor.changes for sensor in sensors):
        seen = f"Nothing in {names} ever changes within an episode, so the agent sees only how the episode began."
    return [Finding("warning", seen, remedy, subject=Subject("sensor", sensors[0].name))]


def _padding(inspection: Inspection, sensor: Sensor, past: Sequence[Sensor]) -> Finding | None:
    if sensor.is_camera or sensor.shape != [total := len(sensor.low)]:
        return None
    size = total // sensor.stacked
    used = max((n % size + 1 for each in past for n in range(total) if each.low[n] or each.high[n]), default=0)
    for line in inspection.unity_log:
        # Old packages name no sensor, and a stacked one then shows only as a multiple of the Space Size.
        if line.kind == "padded" and line.made is not None and line.expected and size % line.expected == 0:  # noqa: SIM102
            if (missing := list(range(line.made, line.expected))) and used <= size - len(missing):
                return Finding(
                    "warning",
                    _always_zero(missing, sensor),
                    f"Unity's log says that only {line.made} {'was' if line.made == 1 else 'were'} made. "
                    f"Add the missing AddObservation calls, or set Space Size to {line.made}.",
                    subject=Subject("sensor", sensor.name, line.made),
                )
    # In a one-hot list, a zero is only a case that has not come up.
    is_flags = all(value in (0, 1) for value in (*sensor.low, *sensor.high))
    if not 0 < used <= size - 2 or is_flags:
        return None
    remedy = f"If `CollectObservations` adds only {used} values, add the missing ones, or set Space Size to {used}."
    return Finding(
        "note", _always_zero(list(range(used, size)), sensor), remedy, subject=Subject("sensor", sensor.name, used)
    )


def _always_zero(indices: list[int], sensor: Sensor) -> str:
    verb = "are" if len(indices) > 1 else "is"
    return f"{capitalised(listed(indices, 'observation'))} of {sensor.name} {verb} always 0."


@game_rule("observation-scale", limits=SCALE_LIMITS)
def observation_scale(context: RuleContext, state: RuleState) -> Outcomes:
    """Observations are far outside -1 to 1, and `normalize` is off.

    A network learns badly from large numbers, such as world coordinates. A note when a value is typically above
    `large`, and a warning when it is above `certain`, or reward stalls.

    Try: set `normalize: true`, or observe positions relative to the agent and divide by their largest value.
    """
    found = scale_findings(context.inspections[-1], bool(context.settings.get("normalize")), **state.limits)
    return as_suspects(context, state, found)


def scale_findings(
    inspection: Inspection,
    normalize: bool,
    large: float = SCALE_LIMITS["large"],
    certain: float = SCALE_LIMITS["certain"],
) -> list[Finding]:
    found, remedy = [], advice.NORMALIZE
    for sensor in inspection.sensors if not normalize else ():
        sizes = [math.hypot(mean, std) for mean, std in zip(sensor.mean, sensor.std, strict=False)]
        if sensor.is_camera or not (indices := [index for index, size in enumerate(sizes) if size > large]):
            continue
        worst = max(indices, key=sizes.__getitem__)
        span = f"from {number(sensor.low[worst])} to {number(sensor.high[worst])}"
        seen = f"{capitalised(listed(indices, 'observation'))} of {sensor.name} "
        seen += (
            f"are far outside [-1, 1]: number {worst} runs {span}."
            if len(indices) > 1
            else f"runs {span}, far outside [-1, 1]."
        )
        found.append(
            Finding(
                "warning" if sizes[worst] > certain else "note",
                seen,
                f"{remedy.sentence} Or observe local positions, scaled to [-1, 1], in `CollectObservations`.",
                remedy.changes,
                Subject("sensor", sensor.name),
            )
        )
    return found


@game_rule("observation-uninformative", limits={"auc": 0.75, "explained": 0.3})
def observation_uninformative(context: RuleContext, state: RuleState) -> Outcomes:
    """The observations do not tell the agent what it needs.

    A warning when every value that changes is drawn anew at each decision, and none predicts the reward. A note, until
    reward stalls, when nothing observed predicts the moment of a rare reward (`auc`; 0.5 is chance) or the size of a
    frequent one (`explained`). That test is not made for cameras, for over 64 values, or with `memory`.

    Try: add what the reward depends on to `CollectObservations`, such as the target's position.
    """
    latest, limits = context.inspections[-1], state.limits

    def predicts(inspection: Inspection) -> bool | None:
        if inspection.reward_auc is not None:
            # From a few dozen rewards, a near miss may be chance.
            is_near_miss = (
                inspection.decisions < FULL_SAMPLE and -AUC_MARGIN < inspection.reward_auc - limits["auc"] < 0
            )
            return None if is_near_miss else inspection.reward_auc >= limits["auc"]
        return None if inspection.reward_explained is None else inspection.reward_explained >= limits["explained"]

    varying = sum(std > 0 for sensor in latest.sensors for std in sensor.std)
    is_noise = 0 < varying == sum(sensor.noisy for sensor in latest.sensors)
    has_time_to_move = max(each.mean_length for each in context.inspections) >= LEAST_LENGTH
    # In a game of cards or dice, what is drawn anew still decides what an action earns.
    may_be_cards = any(action.has_effect for action in latest.actions) and not state.is_warning
    # An agent that acts on noise makes it predict a little, so it takes more than that to end the warning.
    is_narrow = state.is_warning and latest.reward_auc is not None and latest.reward_auc < limits["auc"] + AUC_MARGIN
    if is_noise and has_time_to_move and (is_narrow or not predicts(latest)) and not may_be_cards:
        names = ", ".join(sensor.name for sensor in latest.sensors if sensor.noisy)
        seen = f"The values of {names} are noise: each has nothing to do with the one before, nor with the reward."
        return Finding("warning", seen, "Check that `CollectObservations` reads the real state of the game.")
    tests = [result for each in context.inspections if (result := predicts(each)) is not None]
    if not tests or any(tests) or context.settings.has_section("network_settings.memory"):
        return []
    if not any(sensor.changes_in_episode for sensor in latest.sensors):
        return []
    finding = Finding(
        "note",
        "Nothing that the agent observes predicts its reward.",
        "Add what the reward depends on to `CollectObservations`, such as where the target is, unless it is all luck.",
    )
    return as_suspects(context, state, [finding])

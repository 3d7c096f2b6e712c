"""Rules on observations that never change."""

from collections.abc import Sequence
from dataclasses import replace

from mla_watch.model.finding import Finding, Severity, Subject
from mla_watch.model.logs.inspection import Inspection, Sensor
from mla_watch.model.project.running import NO_NAMES, Names
from mla_watch.model.wording import capitalised, plural
from mla_watch.rules.context import RuleContext
from mla_watch.rules.recorded import RecordedPlay
from mla_watch.rules.rule import CheckResult, RuleState, game_rule
from mla_watch.rules.suspects import as_suspects, has_learned_nothing, listed, suspect

# Under this many decisions an episode, nothing can be expected to change within one.
LEAST_LENGTH = 3
# Fewer decisions may all come from one dull stretch.
LEAST_DECISIONS = 1000
# A single 0 at the end is often the z of a flat game.
LEAST_ZEROS = 2


@game_rule("observation-constant")
def observation_constant(context: RuleContext, state: RuleState) -> CheckResult:
    """Observations never change.

    A warning when no sensor changes at all or within an episode, when a camera is blank, or when Unity's log says
    that it filled a Vector Sensor up with zeros. One unchanging sensor among others, or zeros at the end of one,
    is only a suspect: Unity's own examples have constant observations, and learn. Of a stack, the newest frame counts.
    Zeros that the Unity project's script leaves unfilled are a note, and certain.

    Try: look at `CollectObservations`, and at Space Size in Behavior Parameters.
    """
    no_graphics = bool(context.settings.get("no_graphics"))
    found = constant_findings(context.inspections[-1], no_graphics, context.inspections, context.names)
    if any(each.is_quiet for each in found) and has_learned_nothing(context, state):
        return [replace(each, is_quiet=False) for each in found]
    return found


def constant_findings(
    inspection: Inspection, no_graphics: bool, earlier: Sequence[Inspection] = (), names: Names = NO_NAMES
) -> list[Finding]:
    """A value that changed in an `earlier` look is fine: a trained agent may simply stay away from what changes it."""
    looks, sensors = earlier or [inspection], inspection.sensors
    found = [
        finding
        for index in range(len(sensors))
        if (finding := _of_one(inspection, [each.sensors[index] for each in looks], no_graphics, names))
    ]
    if any(each.severity == "warning" for each in found) or sum(each.decisions for each in looks) < LEAST_DECISIONS:
        return found
    if inspection.mean_length < LEAST_LENGTH or any(sensor.changes_in_episode for sensor in sensors):
        return found
    # An agent that has learned to stand still sees nothing new either.
    if not inspection.is_exploring and any(sensor.changes_in_episode for each in looks for sensor in each.sensors):
        return found
    which = ", ".join(sensor.name + _place(sensor, names) for sensor in sensors)
    # Where episodes or rewards differ, the agent does move.
    if inspection.rewards.varied or len(inspection.endings) > 1 or inspection.ending("plain"):
        fix = "Read the current values in `CollectObservations`, not ones stored in `Start` or `OnEpisodeBegin`."
    else:
        fix = "Check that `CollectObservations` reads the current values, and that `OnActionReceived` moves the agent."
    seen = f"Nothing in {which} ever changes, so the agent is blind."
    if any(sensor.changes for sensor in sensors):
        seen = f"Nothing in {which} ever changes within an episode, so the agent sees only how the episode began."
    location = next(filter(None, (names.location(sensor.name) for sensor in sensors)), None)
    return [Finding("warning", seen, fix, about=Subject("sensor", sensors[0].name), location=location)]


def _place(sensor: Sensor, names: Names) -> str:
    return f" ({location})" if (location := names.location(sensor.name)) else ""


def _of_one(inspection: Inspection, past: Sequence[Sensor], no_graphics: bool, names: Names) -> Finding | None:
    sensor, others_change = past[-1], any(each.changes for each in inspection.sensors)
    subject = Subject("sensor", sensor.name)
    if sensor.kind == "camera" and sensor.low == sensor.high:
        fix = "Check the Camera of the Camera Sensor, what it looks at, and its culling mask."
        fix = "--no-graphics turns cameras off, so leave it out." if no_graphics else fix
        return Finding("warning", f"The camera {sensor.name} sends a blank picture.", fix, about=subject)
    # Space Size is 1 until someone changes it, so an agent with other sensors alone sends this. It does no harm.
    if sensor.size == 1 and others_change and not any(each.low[0] or each.high[0] for each in past):
        return None
    if sensor.kind == "vector" and len(sensor.low) == sensor.size and (padded := _padding(inspection, past, names)):
        return padded
    if any(each.changes for each in past) or not others_change:
        return None
    checks = {
        "rays": "that the rays reach colliders on a layer of their Ray Layer Mask",
        "grid": "the grid's Detectable Tags and Collider Mask",
    }
    return suspect(
        f"{'The grid ' * (sensor.kind == 'grid')}{sensor.name}{_place(sensor, names)} has not changed so far.",
        f"That may be fine. If it should change, check {checks.get(sensor.kind, 'what fills it')}.",
        about=subject,
        location=names.location(sensor.name),
    )


def _padding(inspection: Inspection, past: Sequence[Sensor], names: Names) -> Finding | None:
    sensor, size = past[-1], past[-1].size
    used = max((n + 1 for each in past for n in range(len(each.low)) if each.low[n] or each.high[n]), default=0)
    for line in inspection.unity_log:
        # The line names no agent. Old packages name no sensor, and a stack then shows as a multiple of Space Size.
        fits = line.expected and (size == line.expected or ("_size" not in sensor.name and size % line.expected == 0))
        if line.kind == "padded" and fits and line.made is not None and line.expected:  # noqa: SIM102
            if (missing := list(range(line.made, line.expected))) and used <= size - len(missing):
                # With none made, the agent has other sensors, or is blind, which is said of them all.
                return None if not line.made else _padded(sensor, missing, names)
    if (count := names.count(sensor.name)) and used <= count < size:
        return _unfilled(sensor, count, names)
    # In a one-hot list, a zero is only a case that has not come up.
    is_flags = all(value in (0, 1) for value in (*sensor.low, *sensor.high))
    if not 0 < used <= size - LEAST_ZEROS or is_flags:
        return None
    check = f"Count the values that `CollectObservations` adds: Space Size is {size}."
    if names.observation(sensor.name, size - 1):
        check = "The script does add them. If they should change, check what they are read from."
    return suspect(
        _are(list(range(used, size)), sensor, names) + " 0 in every decision so far.",
        f"That may be fine. {check}",
        about=Subject("sensor", sensor.name, used),
        location=names.location(sensor.name, used),
    )


def _unfilled(sensor: Sensor, count: int, names: Names) -> Finding:
    return Finding(
        "note",
        f"{_are(list(range(count, sensor.size)), sensor)} always 0, as `CollectObservations`{_place(sensor, names)} "
        f"adds only {count}.",
        f"Add the missing AddObservation calls, or set Space Size to {count}.{names.stale_if_resized}",
        about=Subject("sensor", sensor.name, count),
        location=names.location(sensor.name),
    )


def _padded(sensor: Sensor, missing: list[int], names: Names) -> Finding:
    made = missing[0]
    return Finding(
        "warning",
        f"{_are(missing, sensor)} always 0.",
        f"Unity's log says that only {made} {'was' if made == 1 else 'were'} made. "
        f"Add the missing AddObservation calls, or set Space Size to {made}.{names.stale_if_resized}",
        about=Subject("sensor", sensor.name, made),
        location=names.location(sensor.name),
    )


def _are(indices: list[int], sensor: Sensor, names: Names = NO_NAMES) -> str:
    which = f"{capitalised(listed(indices, 'observation'))} of {sensor.name}" + names.aside(sensor.name, indices)
    return which + (" are" if len(indices) > 1 else " is")


@game_rule("ray-tags", limits={"hits": 5000})
def ray_tags(context: RuleContext, state: RuleState) -> CheckResult:
    """Rays hit things, and never one with a Detectable Tag.

    The agent then sees how far things are, and not what they are. It takes `hits` hits, with no tag on any ray sensor.
    A warning when the agent does meet things, as its rewards show, and a note once reward has risen all the same.
    It is only a suspect where the tagged things may be out of reach so far, or come in a later lesson.
    It is certain where the Unity project defines none of the sensor's tags.

    Try: compare the sensor's Detectable Tags with the Tag of each object that has the collider. Case matters.
    """
    looks = context.inspections
    seen = [(each.name, each.rays) for look in looks for each in look.sensors if each.rays and each.rays.tagged]
    name, rays = max(seen, key=lambda pair: pair[1].hits, default=("", None))
    if not rays or rays.hits < state.limits["hits"] or any(any(each.tagged) for _, each in seen):
        return []
    saved, location = context.names.rays(name), context.names.location(name)
    tags = [tag for tag in saved.tags if tag] if saved else []
    which = f" ({', '.join(tags)}; {location})" if tags else ""
    message = f"The rays of {name} hit things, but never one with its {plural(len(rays.tagged), 'Detectable Tag')}"
    message += f"{which}."
    fix = "Compare Detectable Tags with the Tag of the objects that have the colliders. Capital letters matter."
    subject = Subject("sensor", name)
    if tags and set(tags) <= set(context.names.linted.undefined_ray_tags):
        message += " The project defines no such tag."
        fix = "Correct Detectable Tags, or add the tags under Project Settings > Tags and Layers and tag the objects."
        return Finding("warning", message, fix, about=subject, location=location)
    finds_rewards = any(look.rewards.high > max(0, look.rewards.usual) and look.rewards.varied for look in looks)
    if not finds_rewards or context.curricula or context.decisions_inspected < state.limits["hits"]:
        unsure = suspect(message, f"They may only be out of reach so far. {fix}", about=subject, location=location)
        return as_suspects(context, state, [unsure])
    severity: Severity = "note" if context.has_improved and not state.is_warning else "warning"
    return Finding(severity, message, f"The agent cannot tell things apart. {fix}", about=subject, location=location)


@observation_constant.also
def constant_in_recording(play: RecordedPlay) -> CheckResult:
    return constant_findings(play.inspection, False, (), play.names)

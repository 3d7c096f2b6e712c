"""Mistakes that Unity itself reports."""

import re

from mla_watch.model.finding import Finding, Subject
from mla_watch.model.location import Location
from mla_watch.model.logs.inspection import Inspection, LogLine
from mla_watch.model.project.matching import UNNAMED
from mla_watch.model.project.running import Names, aside
from mla_watch.rules.context import RuleContext
from mla_watch.rules.descriptions.unity_log import exception_class, exception_text, fix_for_exception, where_logged
from mla_watch.rules.project.declaring import is_said
from mla_watch.rules.rule import CheckResult, RuleState, game_rule

# Of exceptions, and of tags. More would bury the first, and they often follow from it.
MOST_OF_A_KIND = 3
# The sensor that Space Size belongs to.
MAIN_SENSOR = re.compile(r"(?:StackingSensor_size\d+_)?VectorSensor_size(?P<size>\d+)")
SCRIPT_LINE = re.compile(r"\((?P<path>.+):(?P<line>\d+)\)$")


@game_rule("game-errors", limits={"repeats": 10})
def game_errors(context: RuleContext, state: RuleState) -> CheckResult:
    """Unity's log repeats an exception or an undefined tag, or says that observations are cut off.

    An exception ends the method that it is in, so the observations, rewards or reset after that line never happen.
    A tag that the project does not define matches nothing, in `CompareTag` or in a ray sensor.
    When `CollectObservations` adds more values than Space Size, Unity drops the last ones, and the trainer cannot tell.

    That line names no agent or sensor, so it counts only if it gives this behavior's Space Size. Package 2.0.x also
    logs it for a correct Vector Sensor component, with twice its size. Where it may be that, nothing is said.

    Only what is logged after the launch counts. A build's log is `run_logs/Player-N.log`. The Editor's is `Editor.log`,
    in its usual place or in the project's `Logs` folder.
    """
    inspection = context.inspection
    if inspection is None:
        return None
    repeated = [line for line in inspection.unity_log if line.count >= state.limits["repeats"]]
    exceptions = [_exception(line) for line in repeated if line.kind == "exception"]
    tags = [
        _undefined_tag(line)
        for line in repeated
        if line.kind == "tag" and not is_said(context, "project-tag", Subject("tag", line.tag))
    ]
    truncated = [
        _truncated(line, context.names)
        for line in repeated
        if line.kind == "truncated" and _is_about_space_size(line, inspection, has_peers=bool(context.peers))
        if not (is_said(context, "project-space-size") and _script_adds(context.names, line.made))
    ]
    return [*exceptions[:MOST_OF_A_KIND], *tags[:MOST_OF_A_KIND], *truncated]


def _location(line: LogLine) -> Location | None:
    """The script and line that a line of Unity's log points to, if it names one."""
    script = SCRIPT_LINE.search(line.place)
    return Location(script["path"], int(script["line"])) if script else None


def _exception(line: LogLine) -> Finding:
    """The warning on an exception that Unity's log repeats."""
    return Finding(
        "warning",
        f"Unity's log has this at least {line.count:,} times{where_logged(line)}: " + exception_text(line) + ".",
        f"{fix_for_exception(line)} The code after it does not run, so observations, rewards or resets may be "
        "missing. Unity's Console shows it when you press Play.",
        about=Subject("error", exception_class(line) + where_logged(line)),
        location=_location(line),
    )


def _undefined_tag(line: LogLine) -> Finding:
    where = where_logged(line) or " in the Detectable Tags of a ray sensor, or in `CompareTag`"
    return Finding(
        "warning",
        f"Unity's log says at least {line.count:,} times that the tag {line.tag!r} is not defined, so nothing "
        "matches it.",
        f"Correct its spelling{where}. "
        "Or add it in Project Settings, under Tags and Layers, and give it to the objects. Capital letters count.",
        about=Subject("tag", line.tag),
        location=_location(line),
    )


def _is_about_space_size(line: LogLine, inspection: Inspection, has_peers: bool) -> bool:
    """Whether a line on observations that were cut off is about this behavior's Space Size."""
    size = line.expected
    if not size:
        return False
    is_own = False
    may_be_component = has_peers
    for sensor in inspection.sensors:
        if len(sensor.shape) != 1:
            continue
        if main := MAIN_SENSOR.fullmatch(sensor.name):
            is_own |= int(main["size"]) == size
        elif UNNAMED.fullmatch(sensor.name):
            # Those packages have no such component, and show a stack only by its length.
            is_own |= sensor.shape[0] % size == 0
        else:
            may_be_component |= sensor.shape[0] == size * sensor.stacked
    # Package 2.0.x does not clear a Vector Sensor component at an episode's end, so that gets its values twice.
    return is_own and not (may_be_component and line.made == 2 * size)


def _script_adds(names: Names, count: int | None) -> bool:
    """Whether the saved script adds that many observations."""
    return names.agent is not None and names.agent.observations.count == count


def _truncated(line: LogLine, names: Names) -> Finding:
    """The warning that Unity drops the observations beyond Space Size, which it names where the script is known."""
    dropped = names.agent.observations.known[line.expected :] if names.agent and _script_adds(names, line.made) else ()
    return Finding(
        "warning",
        f"Unity's log says that an agent makes {line.made} observations, and its Space Size is {line.expected}. "
        "It never sees the rest" + aside(dropped) + ".",
        f"Set Space Size to {line.made} in Behavior Parameters, or remove AddObservation calls from "
        f"`CollectObservations`. A Vector3 counts as 3, and a Quaternion as 4."
        + names.record_again(if_you="change Space Size"),
        about=Subject("error", f"{line.made} observations, Space Size {line.expected}"),
        location=dropped[0].location if dropped else None,
    )

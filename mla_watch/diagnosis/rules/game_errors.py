"""Mistakes that Unity itself reports."""

from mla_watch.diagnosis.alerts import Outcomes
from mla_watch.diagnosis.context import RuleContext
from mla_watch.diagnosis.rule import RuleState, game_rule
from mla_watch.findings import Finding, Subject
from mla_watch.logs.inspection import LogLine

MOST_EXCEPTIONS = 3


@game_rule("game-errors", limits={"repeats": 10})
def game_errors(context: RuleContext, state: RuleState) -> Outcomes:
    """Unity's log repeats an exception, or says that observations are cut off.

    An exception ends the method that it is in, so the observations, rewards or reset after that line never happen.
    When `CollectObservations` adds more values than Space Size, Unity drops the last ones, and the trainer cannot tell.

    Only what is logged after the launch counts. A build's log is `run_logs/Player-N.log`. The Editor's is `Editor.log`,
    in its usual place or in the `Logs` folder of a project that is above the folder you train in, or just below it.
    """
    if context.inspection is None:
        return None
    repeated = [line for line in context.inspection.unity_log if line.count >= state.limits["repeats"]]
    exceptions = [_exception(line) for line in repeated if line.kind == "exception"]
    return [*exceptions[:MOST_EXCEPTIONS], *(_truncated(line) for line in repeated if line.kind == "truncated")]


def _exception(line: LogLine) -> Finding:
    name, where = line.text.partition(":")[0], f" in {line.place}" if line.place else ""
    return Finding(
        "warning",
        f"Unity's log has this at least {line.count:,} times{where}: {line.text.rstrip('.')}.",
        f"Fix the exception{where}. The code after it does not run, so observations, rewards or resets may be missing. "
        "Unity's Console shows it when you press Play.",
        subject=Subject("error", f"{name}{where}"),
    )


def _truncated(line: LogLine) -> Finding:
    return Finding(
        "warning",
        f"Unity's log says that an agent makes {line.made} observations, and its Space Size is {line.expected}. "
        "It never sees the rest.",
        f"Set Space Size to {line.made} in Behavior Parameters, or remove AddObservation calls from "
        "`CollectObservations`. A Vector3 counts as 3, and a Quaternion as 4.",
        subject=Subject("error", f"{line.made} observations, Space Size {line.expected}"),
    )

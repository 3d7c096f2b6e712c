"""The rule on an action that is used up."""

from mla_watch.model.finding import Finding
from mla_watch.model.project.names import action_subject
from mla_watch.rules.descriptions.playtest import describe_action
from mla_watch.rules.experiments import ActionTrial
from mla_watch.rules.rule import Question, Rule


@Rule("action-stops-working", Question.GAME)
def action_stops_working(trial: ActionTrial) -> Finding | None:
    """An action works in an agent's first episodes, and never again.

    `playtest` finds it. The usual cause is a flag such as `isGrounded`, or a count of ammunition, that is never set
    back.

    Try: reset it in `OnEpisodeBegin`.
    """
    if not trial.result.has_stopped:
        return None
    read = trial.names.read(trial.kind, trial.index)
    return Finding(
        "warning",
        f"{describe_action(trial.result)} works in an agent's first episodes, and then no longer: "
        f"no effect showed in {trial.later_tries:,} later tries.",
        "Something that allows it, such as a flag or a count, is used up. Set that back in `OnEpisodeBegin`.",
        about=action_subject(trial.kind, trial.index),
        location=read.location if read else None,
    )

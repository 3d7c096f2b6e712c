"""Holds the actions of Behavior Parameters against those that `OnActionReceived` reads."""

from collections.abc import Iterator

from mla_watch.model.finding import Finding
from mla_watch.model.project.facts import ActionKind, Agent, Behavior
from mla_watch.model.project.names import action_slot, action_subject, record_again
from mla_watch.model.wording import some_of
from mla_watch.model.words import quoted

from .declaring import project_rule

SETTINGS: dict[ActionKind, str] = {"continuous": "Continuous Actions", "discrete": "Discrete Branches"}
MOST_NAMED = 4


# On a run, `action-no-effect` says it, as that rule can weigh the script against what the action is seen to do.
@project_rule("project-action-unread", said_once=True)
def action_unread(agent: Agent) -> Iterator[Finding]:
    """An action is declared and never used, or read and not declared.

    The agent wastes its tries on an action that does nothing. Reading one that is not declared throws an exception, or
    gives a value that the agent does not choose. A branch of size 1 is always 0; that is a warning if the script uses
    it and the agent has no other choice, and otherwise a note.
    """
    behavior = agent.behavior
    if not behavior or "actions" in agent.set_by_code:
        return
    is_trained = behavior.type != "Heuristic Only"
    # One that reads nothing and is not trained is driven by a script of its own.
    if agent.actions.reads or is_trained:
        for kind in SETTINGS:
            indexes = [index for unused_kind, index in agent.unused_actions if unused_kind == kind]
            if indexes:
                yield _never_used(agent, behavior, kind, indexes)
    if is_trained:
        yield from _without_choice(agent, behavior)
    yield from _not_declared(agent, behavior)


def _never_used(agent: Agent, behavior: Behavior, kind: ActionKind, indexes: list[int]) -> Finding:
    """The warning on the actions of one kind that are declared, and that the script never uses."""
    first = indexes[0]
    count = behavior.action_count(kind)
    slots = some_of([action_slot(kind, index) for index in indexes], MOST_NAMED)
    message = f"{SETTINGS[kind]} is {count} ({agent.places.get('actions')}), but {agent.class_name} never uses {slots}"
    read = agent.actions.read_of(kind, first)
    if read and len(indexes) == 1:
        message += quoted(f", though it reads that into `{read.name}`")
    fix = "Use it in `OnActionReceived`" if len(indexes) == 1 else "Use them in `OnActionReceived`"
    # Taking out any but the last ones would shift the indexes of the others.
    if first == count - len(indexes):
        fix += f", or set {SETTINGS[kind]} to {first}." + record_again(agent.recordings, if_you="lower it")
    else:
        fix += "."
    return Finding(
        "warning",
        message + ".",
        fix,
        about=action_subject(kind, first),
        location=read.location if read else agent.actions.location or agent.location,
        case=str(count),
    )


def _without_choice(agent: Agent, behavior: Behavior) -> Iterator[Finding]:
    """A finding for each discrete branch of size 1 that the script uses, as such an action is always 0.

    A new branch has size 1. `Heuristic` can write any value into it, so the game works when played by hand.
    """
    can_act = behavior.continuous or behavior.has_actuators or any(size > 1 for size in behavior.branches)
    for index, size in enumerate(behavior.branches):
        read = agent.actions.read_of("discrete", index)
        if size != 1 or not read or not read.is_used:
            continue
        slot = action_slot("discrete", index)
        name = quoted(f"`{read.name}`", stand_in=slot) if read.name else slot
        yield Finding(
            "note" if can_act else "warning",
            f"Branch {index} Size is 1 ({agent.places.get('actions')}), so " + name + " is always 0 in a training.",
            f"Set it to the number of values that {agent.class_name} tells apart, 0 included."
            + record_again(agent.recordings),
            about=action_subject("discrete", index),
            location=read.location,
            case="one choice",
        )


def _not_declared(agent: Agent, behavior: Behavior) -> Iterator[Finding]:
    """Warnings on actions that the script always reads and Behavior Parameters does not declare.

    There is at most one for each kind of action, on its highest index.
    """
    beyond = [
        read for read in agent.actions.reads if read.is_always and (read.kind, read.index) not in behavior.actions
    ]
    highest = {read.kind: read for read in sorted(beyond, key=lambda read: read.index)}
    for kind, read in highest.items():
        count = behavior.action_count(kind)
        yield Finding(
            "warning",
            f"{agent.class_name} reads {action_slot(kind, read.index)}, but {SETTINGS[kind]} is {count} "
            f"({agent.places.get('actions')}).",
            f"Set {SETTINGS[kind]} to {read.index + 1}, or correct the index." + record_again(agent.recordings),
            about=action_subject(kind, read.index),
            location=read.location,
            case=f"beyond {count}",
        )

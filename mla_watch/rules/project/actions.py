"""Holds the actions of Behavior Parameters against those that `OnActionReceived` reads."""

from collections.abc import Iterator

from mla_watch.model.finding import Finding
from mla_watch.model.project.facts import ActionKind, Agent, Behavior, Project
from mla_watch.model.project.names import action_slot, action_subject
from mla_watch.model.wording import some_of
from mla_watch.model.words import quoted

from .space_size import stale_recordings

RULE = "project-action-unread"
SETTINGS = {"continuous": "Continuous Actions", "discrete": "Discrete Branches"}
MOST_NAMED = 4


def unread_actions(agent: Agent) -> list[tuple[ActionKind, int]]:
    """Those that surely do nothing. A branch with one choice wastes no tries."""
    if not (behavior := agent.behavior) or not agent.actions.is_complete or "actions" in agent.set_by_code:
        return []
    used = {(read.kind, read.index) for read in agent.actions.reads if read.is_used}
    declared = (each for each in behavior.actions if each[0] == "continuous" or behavior.branches[each[1]] > 1)
    return [each for each in declared if each not in used]


def check_actions(agent: Agent, project: Project) -> Iterator[Finding]:
    if not (behavior := agent.behavior) or "actions" in agent.set_by_code:
        return
    # One that reads nothing and is not trained is driven by a script of its own.
    unread = unread_actions(agent) if agent.actions.reads or behavior.type != "Heuristic Only" else []
    for kind in SETTINGS:
        if indexes := [each for each in unread if each[0] == kind]:
            yield _unread(agent, behavior, indexes, project)
    yield from _without_choice(agent, behavior, project)
    always = (each for each in agent.actions.reads if each.is_always)
    beyond = [each for each in always if (each.kind, each.index) not in behavior.actions]
    for read in {each.kind: each for each in sorted(beyond, key=lambda each: each.index)}.values():
        count = _count(behavior, read.kind)
        yield Finding(
            "warning",
            f"{agent.class_name} reads {action_slot(read.kind, read.index)}, but {SETTINGS[read.kind]} is {count} "
            f"({agent.places.get('actions')}).",
            f"Set {SETTINGS[read.kind]} to {read.index + 1}, or correct the index.{stale_recordings(agent, project)}",
            about=action_subject(read.kind, read.index),
            location=read.location,
            rule=RULE,
            case=f"beyond {count}",
        )


def _without_choice(agent: Agent, behavior: Behavior, project: Project) -> Iterator[Finding]:
    """A new branch has size 1. `Heuristic` can write any value into it, so the game works when played by hand."""
    can_act = behavior.continuous or behavior.has_actuators or any(size > 1 for size in behavior.branches)
    for index, size in enumerate(behavior.branches if behavior.type != "Heuristic Only" else ()):
        if size == 1 and (read := agent.actions.read_of("discrete", index)) and read.is_used:
            slot = action_slot("discrete", index)
            name = quoted(f"`{read.name}`", stand_in=slot) if read.name else slot
            yield Finding(
                "note" if can_act else "warning",
                f"Branch {index} Size is 1 ({agent.places.get('actions')}), so " + name + " is always 0 in a training.",
                f"Set it to the number of values that {agent.class_name} tells apart, 0 included."
                f"{stale_recordings(agent, project)}",
                about=action_subject("discrete", index),
                location=read.location,
                rule=RULE,
                case="one choice",
            )


def _count(behavior: Behavior, kind: ActionKind) -> int:
    return behavior.continuous if kind == "continuous" else len(behavior.branches)


def _unread(agent: Agent, behavior: Behavior, unread: list[tuple[ActionKind, int]], project: Project) -> Finding:
    kind, first = unread[0]
    count, them = _count(behavior, kind), "it" if len(unread) == 1 else "them"
    slots = some_of([action_slot(*each) for each in unread], MOST_NAMED)
    read = agent.actions.read_of(kind, first)
    seen = f"never uses {slots}"
    if read and len(unread) == 1:
        seen += quoted(f", though it reads that into `{read.name}`")
    # Taking out any but the last ones would shift the indexes of the others.
    are_last = first == count - len(unread)
    lower = f", or set {SETTINGS[kind]} to {first}.{stale_recordings(agent, project)}" if are_last else "."
    return Finding(
        "warning",
        f"{SETTINGS[kind]} is {count} ({agent.places.get('actions')}), but {agent.class_name} " + seen + ".",
        f"Use {them} in `OnActionReceived`{lower.replace(' Then record', ' If you lower it, record')}",
        about=action_subject(kind, first),
        location=read.location if read else agent.actions.location or agent.location,
        rule=RULE,
        case=str(count),
    )

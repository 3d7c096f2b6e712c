"""Finds rewards and forces that come with every rendered frame, and so depend on the time scale."""

import re

from tree_sitter import Node

from mla_watch.model.project.facts import FrameCall

from .scope import Scope, local_declaration
from .steps import Step, steps_of
from .syntax import arguments, below, called, changed_by, initial_value, is_variable, operator, part, simple_name, text
from .types import resolve
from .values import value_of

REWARDS = ("AddReward", "AddGroupReward")
FORCES = ("AddForce", "AddRelativeForce", "AddTorque", "AddRelativeTorque", "AddForceAtPosition")
# After one of these, the condition that led to it no longer holds.
ENDS = re.compile(r"End(Group)?Episode|(Group)?EpisodeInterrupted|Destroy|SetActive|LoadScene|StartCoroutine|Invoke")
# In such a game, a frame is a step.
STEPS = ("RequestDecision", "EnvironmentStep")
PLAYER = re.compile(r"\bInput\.|\bKeyboard\.|[Hh]euristic")
HARMLESS = re.compile("|".join((*REWARDS, *FORCES, "print", r"(Log|Draw)\w*")))
FRAME_TIME, DIFFERENCE = re.compile(r"(?<!fixed)[dD]eltaTime"), re.compile(r"[\w)]\s*-\s*[\w(]")


def read_frame_calls(scope: Scope) -> tuple[FrameCall, ...]:
    found = []
    for name in ("Update", "LateUpdate"):
        for method in scope.code.members(scope.runner, name)[:1]:
            if not (body := part(method.node, "body")) or body.has_error:
                continue
            steps = steps_of(body, scope.inside(method))
            if any(called(each.node) in STEPS for each in steps):
                continue
            for call in (each for each in steps if each.is_opaque):
                if called(call.node) in (*REWARDS, *FORCES) and _is_fixed(call) and _repeats(call, steps):
                    location, is_reward = call.scope.location(call.node), called(call.node) in REWARDS
                    found.append(FrameCall("reward" if is_reward else "force", name, location, not call.guards))
    return tuple(dict.fromkeys(found))


def _is_fixed(call: Step) -> bool:
    """What is scaled by the frame's length, or by the progress made in it, adds up the same at any frame rate."""
    given = arguments(call.node)
    if not given or any(_mentions(each, call.scope, FRAME_TIME) for each in given):
        return False
    if called(call.node) in FORCES:
        return not (call.guards and any(kind in text(call.node) for kind in (".Impulse", ".VelocityChange")))
    amount = value_of(given[0], call.scope)
    return not _mentions(given[0], call.scope, DIFFERENCE) if amount is None else bool(amount)


def _repeats(call: Step, steps: list[Step]) -> bool:
    """Whether nothing in the frame keeps it from coming again in the next."""
    for guard in call.guards:
        if _mentions(guard.condition, guard.scope, PLAYER) or value_of(guard.condition, guard.scope) is not None:
            return False
    # An amount that is paid and then cleared comes once.
    tested = {name for each in call.guards for name in _names_behind(each.condition, each.scope)}
    paid = {text(each) for each in below(arguments(call.node)[0], "identifier")} if called(call.node) in REWARDS else ()
    for step in (each for each in steps if each.comes_with(call)):
        is_statement = step.node.parent is not None and step.node.parent.type == "expression_statement"
        name, changed = called(step.node), simple_name(changed_by(step.node))
        if ENDS.fullmatch(name) or (step.guards and step.is_opaque and is_statement and not HARMLESS.fullmatch(name)):
            return False
        is_timer = operator(step.node) in ("+=", "-=") and FRAME_TIME.search(text(step.node))
        is_cleared = changed in paid and value_of(part(step.node, "right"), step.scope) == 0
        if (changed in tested and not is_timer) or is_cleared:
            return False
    return True


def _names_behind(condition: Node, scope: Scope) -> set[str]:
    """Those in it, and in the variables, properties and methods that it names."""
    origins: list[Node | None] = [condition]
    for name in below(condition, "identifier"):
        found = resolve(name, scope, name.parent if part(name.parent, "function") == name else None)
        origins += [local_declaration(name), found[0].node if found else None] if is_variable(name) else []
    return {text(each) for origin in origins for each in below(origin, "identifier")}


def _mentions(node: Node, scope: Scope, pattern: re.Pattern[str], depth: int = 3) -> bool:
    """In the expression, or in what its variables were given."""
    if pattern.search(text(node)):
        return True
    for name in filter(is_variable, below(node, "identifier")) if depth else ():
        values = [(part(each, "right"), scope) for each in scope.source.changes.get(text(name), ())]
        if declaration := local_declaration(name):
            binding = scope.bindings.get(declaration)
            values.append(binding.argument if binding and binding.argument else (initial_value(declaration), scope))
        if any(value and _mentions(value, place, pattern, depth - 1) for value, place in values):
            return True
    return False

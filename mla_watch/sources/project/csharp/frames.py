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
FRAME_TIME = re.compile(r"(?<!fixed)[dD]eltaTime")
DIFFERENCE = re.compile(r"[\w)]\s*-\s*[\w(]")


def read_frame_calls(scope: Scope) -> tuple[FrameCall, ...]:
    """The rewards and forces that a script's `Update` or `LateUpdate` gives frame after frame, unscaled by time."""
    found = []
    for name in ("Update", "LateUpdate"):
        steps = _steps_in(name, scope)
        if any(called(step.node) in STEPS for step in steps):
            continue
        for step in steps:
            if (
                step.is_opaque
                and called(step.node) in (*REWARDS, *FORCES)
                and _is_fixed(step)
                and _repeats(step, steps)
            ):
                call = FrameCall(
                    kind="reward" if called(step.node) in REWARDS else "force",
                    method=name,
                    location=step.scope.location(step.node),
                    is_always=not step.guards,
                )
                found.append(call)
    return tuple(dict.fromkeys(found))


def _steps_in(method_name: str, scope: Scope) -> list[Step]:
    """The calls and assignments that the script's method of this name reaches. Empty if it is missing or unparsed."""
    methods = scope.code.members(scope.runner, method_name)
    body = part(methods[0].node, "body") if methods else None
    if not body or body.has_error:
        return []
    return steps_of(body, scope.inside(methods[0]))


def _is_fixed(call: Step) -> bool:
    """Whether a reward or force has a fixed size for each frame, so that its total depends on the frame rate.

    What is scaled by the frame's length, or by the progress made in it, adds up the same at any frame rate.
    """
    given = arguments(call.node)
    if not given or any(_mentions(argument, call.scope, FRAME_TIME) for argument in given):
        return False
    if called(call.node) in FORCES:
        return not (call.guards and any(kind in text(call.node) for kind in (".Impulse", ".VelocityChange")))
    amount = value_of(given[0], call.scope)
    if amount is None:
        return not _mentions(given[0], call.scope, DIFFERENCE)
    return bool(amount)


def _repeats(call: Step, steps: list[Step]) -> bool:
    """Whether a call comes again in the next frame, as nothing among this frame's `steps` keeps it from that."""
    for guard in call.guards:
        if _mentions(guard.condition, guard.scope, PLAYER) or value_of(guard.condition, guard.scope) is not None:
            return False
    # An amount that is paid and then cleared comes once.
    tested = {name for guard in call.guards for name in _names_behind(guard.condition, guard.scope)}
    paid = set(map(text, below(arguments(call.node)[0], "identifier"))) if called(call.node) in REWARDS else set()
    for step in steps:
        if not step.comes_with(call):
            continue
        is_statement = step.node.parent is not None and step.node.parent.type == "expression_statement"
        name = called(step.node)
        if ENDS.fullmatch(name) or (step.guards and step.is_opaque and is_statement and not HARMLESS.fullmatch(name)):
            return False
        changed = simple_name(changed_by(step.node))
        is_timer = operator(step.node) in ("+=", "-=") and FRAME_TIME.search(text(step.node))
        is_cleared = changed in paid and value_of(part(step.node, "right"), step.scope) == 0
        if (changed in tested and not is_timer) or is_cleared:
            return False
    return True


def _names_behind(condition: Node, scope: Scope) -> set[str]:
    """The names that a condition depends on: those in it, and in the variables, properties and methods it names."""
    origins: list[Node | None] = [condition]
    for name in filter(is_variable, below(condition, "identifier")):
        origins.append(local_declaration(name))
        call = name.parent if part(name.parent, "function") == name else None
        found = resolve(name, scope, call)
        if found:
            origins.append(found[0].node)
    return {text(name) for origin in origins for name in below(origin, "identifier")}


def _mentions(node: Node, scope: Scope, pattern: re.Pattern[str], depth: int = 3) -> bool:
    """Whether the pattern is in the expression, or in what its variables were given."""
    if pattern.search(text(node)):
        return True
    if not depth:
        return False
    for name in filter(is_variable, below(node, "identifier")):
        values = [(part(change, "right"), scope) for change in scope.source.changes.get(text(name), ())]
        declaration = local_declaration(name)
        if declaration:
            binding = scope.bindings.get(declaration)
            values.append(binding.argument if binding and binding.argument else (initial_value(declaration), scope))
        if any(value and _mentions(value, place, pattern, depth - 1) for value, place in values):
            return True
    return False

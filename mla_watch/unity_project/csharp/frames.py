"""Finds rewards and forces that come with every rendered frame, and so depend on the time scale."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tree_sitter import Node

from mla_watch.unity_project.facts import FrameCall

from .scope import Scope, local_declaration
from .syntax import (
    FUNCTIONS,
    above,
    arguments,
    below,
    called,
    changed_by,
    initial_value,
    is_variable,
    operator,
    part,
    parts,
    simple_name,
    text,
)
from .types import enter, resolve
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
MOST_STEPS, MOST_CALLS_DEEP = 2000, 5


@dataclass(frozen=True)
class _Guard:
    condition: Node
    arm: Node
    scope: Scope = field(compare=False)


@dataclass(frozen=True)
class _Step:
    """A call or an assignment that a frame may reach."""

    node: Node
    scope: Scope
    guards: tuple[_Guard, ...]
    # A call of a method whose body is not known.
    is_opaque: bool = False

    def comes_with(self, other: "_Step") -> bool:
        """Whether it runs in the frames in which the other does. A second test of the same condition counts."""
        tests = [each.condition for each in other.guards]
        return all(
            guard in other.guards
            or (guard.condition not in tests and any(text(each) in text(guard.condition) for each in tests))
            for guard in self.guards
        )


def read_frame_calls(scope: Scope) -> tuple[FrameCall, ...]:
    found = []
    for name in ("Update", "LateUpdate"):
        for method in scope.code.members(scope.runner, name)[:1]:
            if not (body := part(method.node, "body")) or body.has_error:
                continue
            steps = list(itertools.islice(_steps_from(body, scope.inside(method), ()), MOST_STEPS))
            if len(steps) == MOST_STEPS or any(called(each.node) in STEPS for each in steps):
                continue
            for call in steps:
                if called(call.node) in (*REWARDS, *FORCES) and _is_fixed(call) and _repeats(call, steps):
                    location, is_reward = call.scope.location(call.node), called(call.node) in REWARDS
                    found.append(FrameCall("reward" if is_reward else "force", name, location, not call.guards))
    return tuple(dict.fromkeys(found))


def _steps_from(body: Node, scope: Scope, guards: tuple[_Guard, ...]) -> Iterator[_Step]:
    for node in below(body, skip=FUNCTIONS):
        is_call = node.type == "invocation_expression"
        if is_call or changed_by(node):
            own = (*guards, *(_Guard(condition, arm, scope) for condition, arm in _guards(node, body)))
            entered = enter(node, scope) if is_call and scope.depth < MOST_CALLS_DEEP else None
            yield _Step(node, scope, own, is_call and not entered)
            yield from _steps_from(*entered, own) if entered else ()


def _guards(node: Node, body: Node) -> Iterator[tuple[Node, Node]]:
    inner = node
    for outer in (*above(node, body), body):
        condition = part(outer, "condition") or (part(outer, "value") if outer.type == "switch_statement" else None)
        if condition and condition != inner:
            yield condition, inner
        for earlier in parts(outer, "if_statement") if outer.type == "block" else ():
            leaves = any(below(earlier, "return_statement", "continue_statement"))
            if leaves and earlier.end_byte <= inner.start_byte:
                yield from ((each, outer) for one in below(earlier, "if_statement") if (each := part(one, "condition")))
        inner = outer


def _is_fixed(call: _Step) -> bool:
    """What is scaled by the frame's length, or by the progress made in it, adds up the same at any frame rate."""
    given = arguments(call.node)
    if not given or any(_mentions(each, call.scope, FRAME_TIME) for each in given):
        return False
    if called(call.node) in FORCES:
        return not (call.guards and any(kind in text(call.node) for kind in (".Impulse", ".VelocityChange")))
    amount = value_of(given[0], call.scope)
    return not _mentions(given[0], call.scope, DIFFERENCE) if amount is None else bool(amount)


def _repeats(call: _Step, steps: list[_Step]) -> bool:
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

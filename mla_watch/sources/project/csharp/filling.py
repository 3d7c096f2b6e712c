"""Lists that an agent fills once as it starts, such as the body parts of Unity's walkers."""

import re

from tree_sitter import Node

from .code import Member
from .scope import Place, Scope
from .syntax import arguments, below, called, part, parts, receiver, simple_name, text
from .types import enter, resolve
from .values import RESIZING

START_UP = ("Awake", "Initialize", "Start")


def items_at_start(listed: Node, scope: Scope) -> list[Place] | None:
    """The expressions that an agent adds to a list as it starts. None unless these are all that can change it."""
    holder = receiver(listed) if simple_name(listed) == "Values" else listed
    found = resolve(holder, scope)
    adding = _only_add(*found) if found else []
    if not adding:
        return None
    agent = Scope.of(scope.code, scope.runner, scope.saved)
    starts = [method for name in START_UP for method in scope.code.members(scope.runner, name)[:1]]
    items = []
    callers = []
    for method in starts:
        for call in _plain_calls(part(method.node, "body")):
            body, inside = enter(call, agent.inside(method)) or (None, agent.inside(method))
            if call in adding or (body and adding[0] in _plain_calls(body)):
                items.append((arguments(call if call in adding else adding[0])[-1], inside))
                callers.append(call)
    if callers == adding:
        return items
    # The one `Add` is in a method, and these are all the calls of it.
    if len(adding) == 1 and callers and _count_calls(called(callers[0]), scope) == len(callers):
        return items
    return None


def _plain_calls(body: Node | None) -> list[Node]:
    """The calls in a method's body that run exactly once each time it does. Empty if it has a `return`."""
    if any(below(body, "return_statement")):
        return []
    statements = parts(body, "expression_statement")
    return [call for statement in statements for call in parts(statement, "invocation_expression")]


def _only_add(member: Member, scope: Scope) -> list[Node]:
    """The `Add` calls that fill a list field. Empty unless it begins empty, and only they, in its script, change it."""
    name = member.name
    marks = member.modifiers
    is_shown = marks & {"public", "SerializeField"} and not marks & {"HideInInspector", "NonSerialized"}
    is_empty = re.fullmatch(r"\w+\s*=\s*new\b[^(){}]*\(\s*\)", text(member.node)) and not is_shown
    elsewhere = set(scope.code.matching(name, rf"\.{re.escape(name)}({RESIZING}|\s*(\[[^\]]*\]\s*)?=[^=])"))
    is_assigned = re.search(rf"\b{re.escape(name)}\s*\[[^\]]*\]\s*=[^=]", text(member.source.root))
    if not is_empty or is_assigned or name in member.source.changes or elsewhere - {member.source.path}:
        return []
    calls = [call for call in below(member.source.root, "invocation_expression") if _changes(call, name)]
    if all(called(call) == "Add" and arguments(call) for call in calls):
        return calls
    return []


def _changes(call: Node, name: str) -> bool:
    """Whether a call may resize the list of this name, as one of its methods or by being handed it."""
    is_passed = name in map(simple_name, arguments(call)) and called(call) != "AddObservation"
    is_own = simple_name(receiver(part(call, "function"))) == name
    return is_passed or (is_own and bool(re.match(RESIZING, f".{called(call)}(")))


def _count_calls(name: str, scope: Scope) -> int:
    """How many calls of this name the scripts have, but for those of other agents, which fill lists of their own."""
    code = scope.code
    others = {source for agent in code.derived_from("Agent") for source in code.sources_of(agent)}
    sources = set(map(code.source, code.matching(name))) - (others - set(code.sources_of(scope.runner)))
    return sum(called(call) == name for source in sources for call in below(source.root, "invocation_expression"))

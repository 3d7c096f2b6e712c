"""Lists the actions that `OnActionReceived` reads, by following its parameter wherever it goes."""

from dataclasses import dataclass, field, replace
from typing import Literal

from tree_sitter import Node

from mla_watch.model.project.facts import ActionKind, ActionRead, Actions

from .code import Code
from .loops import rounds
from .scope import Scope, declared_name, local_declaration
from .syntax import (
    BRANCHES,
    FUNCTIONS,
    LOOPS,
    above,
    arguments,
    below,
    called,
    changed_by,
    changes,
    initial_value,
    operator,
    part,
    receiver,
    simple_name,
    text,
    uses,
)
from .types import enter, parameters
from .values import whole_number

KINDS: dict[str, ActionKind] = {"ContinuousActions": "continuous", "DiscreteActions": "discrete"}
Holds = ActionKind | Literal["both"]


def readers_of_stored_actions(code: Code) -> set[str]:
    """The scripts that ask an agent for its last actions."""
    return {path for name in ("GetStoredActionBuffers", "GetAction") for path in code.matching(name, rf"\b{name}\(\)")}


def read_actions(scope: Scope, only_kind: ActionKind) -> Actions:
    """Before package 1.4 the parameter is one array, of `only_kind`."""
    sources = scope.code.sources_of(scope.runner)
    near = {*(source.path for source in sources), *scope.code.matching(scope.runner.name)}
    is_doubtful = any(source.root.has_error for source in sources) or bool(near & readers_of_stored_actions(scope.code))
    methods = [each for each in scope.code.members(scope.runner, "OnActionReceived") if len(parameters(each)) == 1]
    if not methods or "override" not in methods[0].modifiers or not (body := part(methods[0].node, "body")):
        return Actions(
            is_complete=not is_doubtful and not methods and not scope.code.members(scope.runner, "AgentAction")
        )
    method, follower = methods[0], _Follower()
    parameter = parameters(method)[0]
    is_array = text(part(parameter, "type")).endswith("]")
    follower.follow(declared_name(parameter), only_kind if is_array else "both", body, scope.inside(method), True)
    reads = [replace(read, is_always=read.is_always and not follower.checks_length) for read in follower.reads]
    location = method.source.location(part(method.node, "name") or body)
    return Actions(tuple(dict.fromkeys(reads)), not (is_doubtful or follower.escapes), location)


@dataclass
class _Follower:
    reads: list[ActionRead] = field(default_factory=list)
    escapes: bool = False
    checks_length: bool = False

    def follow(self, name: str, holds: Holds, body: Node, scope: Scope, is_always: bool) -> None:
        # The grammar leaves what follows `#else` as text.
        self.escapes |= any(each.type.startswith("preproc_el") and name in text(each) for each in below(body))
        for use in uses(body, name):
            is_reached = not any(
                each.type in (*BRANCHES, *LOOPS, *FUNCTIONS) and not _decides(each, use) for each in above(use, body)
            )
            is_guarded = any(each.start_byte < use.start_byte for each in below(body, "return_statement"))
            self._use(use, holds, body, scope, is_always and is_reached and not is_guarded)

    def _use(self, node: Node, holds: Holds, body: Node, scope: Scope, is_always: bool) -> None:
        if not (outer := node.parent):
            return
        member = simple_name(outer) if outer.type == "member_access_expression" else ""
        if outer.type == "parenthesized_expression":
            self._use(outer, holds, body, scope, is_always)
        elif holds == "both" and member in KINDS:
            self._use(outer, KINDS[member], body, scope, is_always)
        elif member in ("Length", "IsEmpty"):
            self.checks_length = True
        elif holds != "both" and outer.type == "element_access_expression":
            self._element(outer, holds, body, scope, is_always)
        elif outer.type == "variable_declarator" and (block := next(filter(_is_block, above(outer)), None)):
            self.follow(declared_name(outer), holds, block, scope, is_always)
        elif outer.type == "argument" and outer.parent and (call := outer.parent.parent):
            self._passed(node, call, holds, scope, is_always)
        else:
            self.escapes = True

    def _passed(self, node: Node, call: Node, holds: Holds, scope: Scope, is_always: bool) -> None:
        if call.type == "invocation_expression" and (entered := enter(call, scope)):
            body, inside = entered
            for parameter, binding in inside.bindings.items():
                if binding.argument and binding.argument[0] == node:
                    self.follow(declared_name(parameter), holds, body, inside, is_always)
            return
        # The package's own method reads nothing.
        is_base = text(receiver(part(call, "function"))) == "base" and called(call) == "OnActionReceived"
        inherits = any(each.owner is not scope.owner for each in scope.code.members(scope.owner, called(call)))
        self.escapes |= inherits or not is_base

    def _element(self, node: Node, kind: ActionKind, body: Node, scope: Scope, is_always: bool) -> None:
        if node.parent and changed_by(node.parent) == node and operator(node.parent) == "=":
            return
        indexes = _indexes(arguments(node)[0], body, scope)
        self.escapes |= None in indexes
        name, is_used = _destination(node, scope)
        location = scope.location(node)
        name = name if len(indexes) == 1 else ""
        self.reads += [
            ActionRead(kind, each, name, location, is_always, is_used) for each in indexes if each is not None
        ]


def _is_block(node: Node) -> bool:
    return node.type == "block"


def _decides(branch: Node, use: Node) -> bool:
    """What a branch tests is read whichever way it goes, but for the right of an `&&` or `||`."""
    tested = part(branch, "condition") or part(branch, "value")
    is_late = any(operator(each) in ("&&", "||") for each in above(use, branch) if each.type == "binary_expression")
    return tested is not None and tested.start_byte <= use.start_byte < tested.end_byte and not is_late


def _indexes(index: Node, body: Node, scope: Scope) -> list[int | None]:
    if counter := changed_by(index):
        return [_counted(index, counter, body, scope)]
    if (known := whole_number(index, scope)) is not None:
        return [known]
    loop = next((each for each in above(index, body) if each.type in LOOPS), None)
    return [whole_number(index, each) for each in (loop and rounds(loop, scope)) or []] or [None]


def _counted(index: Node, counter: Node, body: Node, scope: Scope) -> int | None:
    """For `actions[i++]` and `actions[++i]`, one after the other."""
    declaration = local_declaration(counter) if counter.type == "identifier" else None
    start = whole_number(initial_value(declaration), scope) if declaration else None
    steps = [each for name, each in changes(body) if name == text(counter) and each.start_byte <= index.start_byte]
    is_plain = all(
        operator(each) == "++" and not any(one.type in (*BRANCHES, *LOOPS, *FUNCTIONS) for one in above(each, body))
        for each in steps
    )
    return start + len(steps) - index.type.startswith("postfix") if start is not None and is_plain else None


def _destination(read: Node, scope: Scope) -> tuple[str, bool]:
    """The name that the value is given, and whether anything uses it."""
    for outer in above(read):
        is_alone = sum(1 for each in below(outer, read.type) if text(receiver(each)) == text(receiver(read))) == 1
        if outer.type == "variable_declarator":
            name, block = declared_name(outer), next(filter(_is_block, above(outer)), None)
            has_effect = any(
                called(each) not in ("Clamp", "Clamp01", "FloorToInt", "RoundToInt")
                for each in below(outer, "invocation_expression")
            )
            is_hidden = any(each.type.startswith("preproc_el") for each in below(block))
            return name if is_alone else "", bool(uses(block, name)) or has_effect or is_hidden
        if outer.type == "assignment_expression":
            return text(part(outer, "left")).removeprefix("this.") if is_alone else "", True
        if outer.type == "invocation_expression" and (entered := enter(outer, scope)):
            bound = entered[1].bindings.items()
            passed = (each for each, binding in bound if binding.argument and _holds(binding.argument[0], read))
            if parameter := next(passed, None):
                return declared_name(parameter) if len(arguments(outer)) > 1 or not is_alone else called(outer), True
        if outer.type.endswith("statement"):
            break
    return "", True


def _holds(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte

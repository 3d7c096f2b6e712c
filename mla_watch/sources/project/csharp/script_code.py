"""Gives checks the parsed C# of a script, through the interface in `model.project.code`."""

import functools
from dataclasses import dataclass

from tree_sitter import Node

from mla_watch.model.location import Location
from mla_watch.model.project.code import Call, Constant, ScriptCode

from .code import Member
from .scope import Scope
from .steps import Step, steps_of
from .syntax import arguments, below, called, part, parts, receiver, simple_name, text
from .types import NUMBER, type_of
from .values import value_of


def script_code(scope: Scope) -> ScriptCode:
    """A script's classes, methods and saved fields, as checks see them.

    This costs little, as calls, types and values are worked out only when a check asks for them.
    """
    classes, base_name = scope.code.lineage(scope.runner)
    members = [member for owner in classes for overloads in owner.members.values() for member in overloads]
    return ScriptCode(
        class_names=tuple(owner.name for owner in classes),
        location=scope.runner.location,
        is_agent=base_name == "Agent",
        methods=tuple(_Method(member, scope.inside(member)) for member in members if member.is_method),
        saved_fields=scope.saved or {},
    )


@dataclass(frozen=True)
class _Syntax:
    """A node, with the scope that gives its names their meaning."""

    node: Node
    scope: Scope

    def __hash__(self) -> int:
        return hash(self.node)

    @property
    def kind(self) -> str:
        return self.node.type

    @property
    def text(self) -> str:
        return text(self.node)

    @property
    def location(self) -> Location:
        return self.scope.location(self.node)

    @property
    def name(self) -> str:
        return called(self.node) or simple_name(self.node) or simple_name(part(self.node, "name"))

    @property
    def type(self) -> str | None:
        try:
            found = type_of(self.node, self.scope)
        except RecursionError:
            return None
        if found == NUMBER:
            return "number"
        return found.name if found else None

    @property
    def value(self) -> Constant | None:
        try:
            return value_of(self.node, self.scope)
        except RecursionError:
            return None

    @property
    def parent(self) -> "_Syntax | None":
        return _syntax_if_any(self.node.parent, self.scope)

    @property
    def children(self) -> "list[_Syntax]":
        return [_Syntax(child, self.scope) for child in parts(self.node)]

    def part(self, name: str) -> "_Syntax | None":
        return _syntax_if_any(part(self.node, name), self.scope)

    def find(self, *kinds: str) -> "list[_Syntax]":
        return [_Syntax(node, self.scope) for node in below(self.node, *kinds)]


@dataclass(frozen=True, eq=False)
class _Method:
    """A method, with the scope inside it."""

    member: Member
    scope: Scope

    @property
    def name(self) -> str:
        return self.member.name

    @property
    def class_name(self) -> str:
        return self.member.owner.name

    @property
    def modifiers(self) -> set[str]:
        return self.member.modifiers

    @property
    def syntax(self) -> _Syntax:
        return _Syntax(self.member.node, self.scope)

    @functools.cached_property
    def calls(self) -> list[Call]:
        body = part(self.member.node, "body")
        if not body or body.has_error:
            return []
        try:
            steps = steps_of(body, self.scope)
        except RecursionError:
            return []
        return [_call(step) for step in steps if step.node.type == "invocation_expression"]


def _call(step: Step) -> Call:
    """A call as checks see it: its receiver, its arguments and the conditions under which it runs."""
    return Call(
        syntax=_Syntax(step.node, step.scope),
        receiver=_syntax_if_any(receiver(part(step.node, "function")), step.scope),
        arguments=tuple(_Syntax(argument, step.scope) for argument in arguments(step.node)),
        conditions=tuple(_Syntax(guard.condition, guard.scope) for guard in step.guards),
        is_followed=not step.is_opaque,
    )


def _syntax_if_any(node: Node | None, scope: Scope) -> _Syntax | None:
    return _Syntax(node, scope) if node else None

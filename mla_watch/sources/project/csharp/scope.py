"""What a name means at one place in a script."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from tree_sitter import Node

from mla_watch.model.location import Location
from mla_watch.model.project.code import Constant

from .code import Class, Code, Member, Source
from .syntax import above, below, part, parts, text

# Calls are followed this deep, which also ends a recursion.
MOST_DEPTH = 12


@dataclass(frozen=True)
class Binding:
    """A loop's variable in one round, or a parameter in one call."""

    label: str
    value: Constant | None = None
    # The expression that was passed, and where it stands.
    argument: "tuple[Node, Scope] | None" = None
    # The expression that was added to the list, for this round of a `foreach`.
    item: "tuple[Node, Scope] | None" = None


@dataclass(frozen=True)
class Scope:
    code: Code
    source: Source
    # The class whose text this is, and the class of the object that runs it.
    owner: Class
    runner: Class
    # That object's fields as a scene has them. None if no scene does.
    saved: Mapping[str, str] | None = None
    bindings: Mapping[Node, Binding] = field(default_factory=dict)
    depth: int = 0
    # The fields of another script of the scene. None if they are not known.
    saved_of: Callable[[Class], Mapping[str, str] | None] | None = None

    @classmethod
    def of(cls, code: Code, runner: Class, saved: Mapping[str, str] | None = None) -> "Scope":
        return cls(code, runner.declarations[0][0], runner, runner, saved)

    def location(self, node: Node) -> Location:
        return self.source.location(node)

    def deeper(self) -> "Scope":
        return replace(self, depth=self.depth + 1)

    def inside(self, member: Member, other: Class | None = None) -> "Scope":
        """For a member of this object, or of an `other` one."""
        runner, saved = (other, self.saved_of and self.saved_of(other)) if other else (self.runner, self.saved)
        bindings = self.bindings if member.node.type == "local_function_statement" else {}
        return Scope(self.code, member.source, member.owner, runner, saved, bindings, self.depth + 1, self.saved_of)

    def binding(self, declaration: Node, binding: Binding) -> "Scope":
        return replace(self, bindings={**self.bindings, declaration: binding})


def local_declaration(name: Node) -> Node | None:
    """The declarator, parameter, `foreach`, pattern or local function that a name means. None for a member."""
    wanted = text(name)
    for outer in above(name):
        if outer.type == "declaration_list":
            break
        if found := _names_in(outer).get(wanted):
            return found
    return None


def declared_name(declaration: Node) -> str:
    if declaration.type in ("implicit_parameter", "identifier"):
        return text(declaration)
    return text(part(declaration, "left" if declaration.type == "foreach_statement" else "name"))


@functools.lru_cache(maxsize=4096)
def _names_in(node: Node) -> dict[str, Node]:
    return {declared_name(each): each for each in reversed(_declared_by(node))}


def _declared_by(node: Node) -> list[Node]:
    if listed := part(node, "parameters"):
        # A `params` array has no node of its own.
        return [each for each in (listed, *parts(listed)) if each.type.endswith(("parameter", "identifier"))]
    if node.type == "foreach_statement":
        return [node, *below(part(node, "left"), "identifier")]
    if node.type not in ("block", "switch_body", "for_statement", "using_statement", "arrow_expression_clause"):
        return []
    kinds = ("variable_declarator", "declaration_expression", "declaration_pattern", "local_function_statement")
    found = list(below(node, *kinds, skip=("block", "for_statement", "lambda_expression", "parameter_list")))
    # `var (a, b) = ...` declares names whose types are not followed.
    return found + [one for each in found if not part(each, "name") for one in below(parts(each)[-1], "identifier")]

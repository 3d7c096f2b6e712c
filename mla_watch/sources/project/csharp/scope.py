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
    """All that is needed to tell the type and the value of an expression."""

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
        """The outermost scope of an object of the class `runner`, whose fields a scene has as `saved`."""
        return cls(code, runner.declarations[0][0], runner, runner, saved)

    def location(self, node: Node) -> Location:
        return self.source.location(node)

    def deeper(self) -> "Scope":
        """This scope with one more level counted, so that following names and calls comes to an end."""
        return replace(self, depth=self.depth + 1)

    def inside(self, member: Member, other: Class | None = None) -> "Scope":
        """The scope inside a member of this object, or of an object of the `other` class."""
        saved = self.saved
        if other:
            saved = self.saved_of(other) if self.saved_of else None
        return Scope(
            code=self.code,
            source=member.source,
            owner=member.owner,
            runner=other or self.runner,
            saved=saved,
            bindings=self.bindings if member.node.type == "local_function_statement" else {},
            depth=self.depth + 1,
            saved_of=self.saved_of,
        )

    def is_changed(self, name: str) -> bool:
        """Whether the running object's own scripts assign to anything of this name."""
        return any(name in source.changes for source in self.code.sources_of(self.runner))

    def parameter_given(self, argument: Node) -> Node | None:
        """In the scope of a call that was entered, the parameter that this argument is for."""
        bound = self.bindings.items()
        return next((name for name, binding in bound if binding.argument and binding.argument[0] == argument), None)

    def binding(self, declaration: Node, binding: Binding) -> "Scope":
        """This scope with a loop's variable or a parameter bound to what it stands for."""
        return replace(self, bindings={**self.bindings, declaration: binding})


# An expression, with the scope in which it stands.
Place = tuple[Node, Scope]


def local_declaration(name: Node) -> Node | None:
    """The declarator, parameter, `foreach`, pattern or local function that a name means. None for a member."""
    wanted = text(name)
    for outer in above(name):
        if outer.type == "declaration_list":
            break
        found = _names_in(outer).get(wanted)
        if found:
            return found
    return None


def declared_name(declaration: Node) -> str:
    if declaration.type in ("implicit_parameter", "identifier"):
        return text(declaration)
    return text(part(declaration, "left" if declaration.type == "foreach_statement" else "name"))


@functools.lru_cache(maxsize=4096)
def _names_in(node: Node) -> dict[str, Node]:
    """The local declarations that a node makes, by name. Of two with one name, the first counts."""
    return {declared_name(declaration): declaration for declaration in reversed(_declared_by(node))}


def _declared_by(node: Node) -> list[Node]:
    """The parameters, variables and local functions that a method, a loop or a block declares."""
    listed = part(node, "parameters")
    if listed:
        # A `params` array has no node of its own.
        return [child for child in (listed, *parts(listed)) if child.type.endswith(("parameter", "identifier"))]
    if node.type == "foreach_statement":
        return [node, *below(part(node, "left"), "identifier")]
    if node.type not in ("block", "switch_body", "for_statement", "using_statement", "arrow_expression_clause"):
        return []
    kinds = ("variable_declarator", "declaration_expression", "declaration_pattern", "local_function_statement")
    found = list(below(node, *kinds, skip=("block", "for_statement", "lambda_expression", "parameter_list")))
    # `var (a, b) = ...` declares names whose types are not followed.
    unnamed = [declaration for declaration in found if not part(declaration, "name")]
    return found + [name for declaration in unnamed for name in below(parts(declaration)[-1], "identifier")]

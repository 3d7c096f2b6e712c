"""Whether two expressions are the same Transform, where both lead back to fields that the Inspector fills."""

from tree_sitter import Node

from .scope import MOST_DEPTH, Scope, local_declaration
from .syntax import bare, below, called, initial_value, part, receiver, simple_name, text
from .types import resolve, type_of

Place = tuple[Node, Scope]


def are_same(left: Node | None, right: Node | None, scope: Scope) -> bool | None:
    if (
        not left
        or not right
        or {kind and kind.name for kind in (type_of(left, scope), type_of(right, scope))} != {"Transform"}
    ):
        return None
    first, second = (_field(*_origin(each, scope)) for each in (left, right))
    if not first or not second:
        return None
    ids = [(scope.saved or {}).get(f"{name}.fileID", name) for name in (first, second)]
    return None if "0" in ids else ids[0] == ids[1]


def _field(node: Node, scope: Scope) -> str | None:
    found = resolve(node, scope) if node.type == "identifier" else None
    is_fixed = found and not any(text(node) in source.changes for source in scope.code.sources_of(scope.runner))
    return text(node) if found and is_fixed and found[0].node.type == "variable_declarator" else None


def _origin(node: Node, scope: Scope) -> Place:
    """Back through parameters, list items and initializers, and from any component to its object."""
    node, deeper = bare(node), scope.deeper()
    if scope.depth > 2 * MOST_DEPTH:
        return node, scope
    if node.type == "identifier" and (declaration := local_declaration(node)):
        binding, value = scope.bindings.get(declaration), initial_value(declaration)
        if text(node) not in scope.source.changes and (given := binding and (binding.argument or binding.item)):
            return _origin(*given)
        return _origin(value, deeper) if value and text(node) not in scope.source.changes else (node, scope)
    is_call = node.type == "invocation_expression"
    if not (target := receiver(part(node, "function") if is_call else node)):
        return node, scope
    if (called(node) == "GetComponent") if is_call else simple_name(node) == "transform":
        return _origin(target, deeper)
    made, inside = _origin(target, deeper)
    # A member that only its object's initializer sets.
    setting = inside.source.changes.get(simple_name(node), []) if made.type == "object_creation_expression" else []
    if len(setting) == 1 and setting[0] in below(made) and (value := part(setting[0], "right")):
        return _origin(value, inside)
    return node, scope

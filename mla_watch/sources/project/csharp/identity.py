"""Whether two expressions are the same Transform, where both lead back to fields that the Inspector fills."""

from tree_sitter import Node

from .scope import MOST_DEPTH, Place, Scope, local_declaration
from .syntax import bare, below, called, initial_value, part, receiver, simple_name, text
from .types import resolve, type_of


def are_same(left: Node | None, right: Node | None, scope: Scope) -> bool | None:
    """Whether two expressions are the same Transform. None if that is not known."""
    if not left or not right or not (_is_transform(left, scope) and _is_transform(right, scope)):
        return None
    first = _field(*_origin(left, scope))
    second = _field(*_origin(right, scope))
    if not first or not second:
        return None
    ids = [(scope.saved or {}).get(f"{name}.fileID", name) for name in (first, second)]
    return None if "0" in ids else ids[0] == ids[1]


def _is_transform(node: Node, scope: Scope) -> bool:
    kind = type_of(node, scope)
    return kind is not None and kind.name == "Transform"


def _field(node: Node, scope: Scope) -> str | None:
    """The name of the field that an expression is, if the object's scripts never change it. Else None."""
    found = resolve(node, scope) if node.type == "identifier" else None
    if found and found[0].node.type == "variable_declarator" and not scope.is_changed(text(node)):
        return text(node)
    return None


def _origin(node: Node, scope: Scope) -> Place:
    """The expression that an object first came from, with its scope.

    It goes back through parameters, list items and initializers, and from any component to its object.
    """
    node = bare(node)
    if scope.depth > 2 * MOST_DEPTH:
        return node, scope
    declaration = local_declaration(node) if node.type == "identifier" else None
    if declaration:
        return _origin_of_local(node, declaration, scope)
    is_call = node.type == "invocation_expression"
    target = receiver(part(node, "function") if is_call else node)
    if not target:
        return node, scope
    if called(node) == "GetComponent" or simple_name(node) == "transform":
        return _origin(target, scope.deeper())
    made, inside = _origin(target, scope.deeper())
    if made.type != "object_creation_expression":
        return node, scope
    # A member that only its object's initializer sets.
    changes = inside.source.changes.get(simple_name(node), [])
    value = part(changes[0], "right") if len(changes) == 1 and changes[0] in below(made) else None
    return _origin(value, inside) if value else (node, scope)


def _origin_of_local(name: Node, declaration: Node, scope: Scope) -> Place:
    """The expression that a local variable or a parameter came from. The name itself if it is changed or unknown."""
    if text(name) in scope.source.changes:
        return name, scope
    binding = scope.bindings.get(declaration)
    given = binding and (binding.argument or binding.item)
    if given:
        return _origin(*given)
    value = initial_value(declaration)
    if value:
        return _origin(value, scope.deeper())
    return (name, scope)

"""The rounds of a loop whose length is fixed."""

from collections.abc import Sequence

from tree_sitter import Node

from .filling import items_at_start
from .labels import primary
from .scope import Binding, Scope, declared_name
from .syntax import changed_by, changes, initial_value, operator, part, parts, text
from .values import shape_of, value_of, whole_number

MOST_ROUNDS = 10_000


def rounds(loop: Node, scope: Scope) -> list[Scope] | None:
    """A scope for each, with the loop's variable bound."""
    if loop.type == "for_statement":
        return _counted(loop, scope)
    listed = part(loop, "right") if loop.type == "foreach_statement" else None
    if not listed:
        return None
    shape = shape_of(listed, scope)
    items: Sequence[tuple[Node, Scope] | None] | None
    items = (
        [None] * shape[0] if shape and len(shape) == 1 and shape[0] <= MOST_ROUNDS else items_at_start(listed, scope)
    )
    name = primary(listed, scope)
    return (
        None
        if items is None
        else [scope.binding(loop, Binding(f"{name}[{n}]", item=each)) for n, each in enumerate(items)]
    )


def _counted(loop: Node, scope: Scope) -> list[Scope] | None:
    counters, updates = parts(part(loop, "initializer"), "variable_declarator"), loop.children_by_field_name("update")
    if len(counters) != 1 or len(updates) != 1 or text(changed_by(updates[0])) != declared_name(counters[0]):
        return None
    if declared_name(counters[0]) in dict(changes(part(loop, "body"))):
        return None
    sign, by = operator(updates[0]), whole_number(part(updates[0], "right"), scope)
    step = {"++": 1, "--": -1, "+=": by, "-=": by and -by}.get(sign)
    if (value := whole_number(initial_value(counters[0]), scope)) is None or not step:
        return None
    found: list[Scope] = []
    for each in range(value, value + step * MOST_ROUNDS, step):
        inside = scope.binding(counters[0], Binding(str(each), each))
        if not (goes_on := value_of(part(loop, "condition"), inside)):
            return None if goes_on is None else found
        found.append(inside)
    return None

"""The rounds of a loop whose length is fixed."""

from tree_sitter import Node

from .filling import items_at_start
from .labels import primary
from .scope import Binding, Scope, declared_name
from .syntax import changed_by, changes, initial_value, operator, part, parts, text
from .values import shape_of, value_of, whole_number

MOST_ROUNDS = 10_000


def rounds(loop: Node, scope: Scope) -> list[Scope] | None:
    """A scope for each round, with the loop's variable bound. None if their number is not known."""
    if loop.type == "for_statement":
        return _counted(loop, scope)
    listed = part(loop, "right") if loop.type == "foreach_statement" else None
    if not listed:
        return None
    name = primary(listed, scope)
    shape = shape_of(listed, scope)
    if shape and len(shape) == 1 and shape[0] <= MOST_ROUNDS:
        return [scope.binding(loop, Binding(f"{name}[{index}]")) for index in range(shape[0])]
    items = items_at_start(listed, scope)
    if items is None:
        return None
    return [scope.binding(loop, Binding(f"{name}[{index}]", item=item)) for index, item in enumerate(items)]


def _counted(loop: Node, scope: Scope) -> list[Scope] | None:
    """The rounds of a `for` with one counter, which its body leaves alone."""
    counters = parts(part(loop, "initializer"), "variable_declarator")
    updates = loop.children_by_field_name("update")
    if len(counters) != 1 or len(updates) != 1:
        return None
    counter = counters[0]
    update = updates[0]
    if text(changed_by(update)) != declared_name(counter) or declared_name(counter) in dict(
        changes(part(loop, "body"))
    ):
        return None
    amount = whole_number(part(update, "right"), scope) or 0
    step = {"++": 1, "--": -1, "+=": amount, "-=": -amount}.get(operator(update))
    start = whole_number(initial_value(counter), scope)
    if start is None or not step:
        return None
    scopes: list[Scope] = []
    for value in range(start, start + step * MOST_ROUNDS, step):
        inside = scope.binding(counter, Binding(str(value), value))
        goes_on = value_of(part(loop, "condition"), inside)
        if goes_on is None:
            return None
        if not goes_on:
            return scopes
        scopes.append(inside)
    return None

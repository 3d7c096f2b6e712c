"""Where a reward's amount is stated, and what it is made of."""

from tree_sitter import Node

from mla_watch.sources.project.csharp.scope import Place, Scope, local_declaration
from mla_watch.sources.project.csharp.syntax import (
    bare,
    called,
    initial_value,
    operator,
    part,
    parts,
    receiver,
    simple_name,
    text,
)
from mla_watch.sources.project.csharp.types import resolve
from mla_watch.sources.project.csharp.values import value_of


def adds_total(amount: Node, scope: Scope) -> bool:
    """Whether a reward's amount includes `GetCumulativeReward()`, and so pays the episode's total again.

    Taking the total away sets an episode's reward, and is right.
    """
    amount = bare(amount)
    if amount.type == "invocation_expression":
        owner = receiver(part(amount, "function"))
        return called(amount) == "GetCumulativeReward" and (not owner or owner.type in ("this", "base"))
    if amount.type == "identifier" and (declaration := local_declaration(amount)):
        first = None if scope.source.changes.get(text(amount)) else initial_value(declaration)
        return bool(first and adds_total(first, scope))
    left = part(amount, "left")
    right = part(amount, "right")
    if amount.type != "binary_expression" or not (left and right):
        return False
    if operator(amount) == "+":
        return adds_total(left, scope) or adds_total(right, scope)
    # Less something computed, it may be the change in the total.
    other = value_of(right, scope)
    return (
        operator(amount) in ("-", "*", "/") and isinstance(other, int | float) and other > 0 and adds_total(left, scope)
    )


def stated_amount(node: Node, scope: Scope) -> Place:
    """The expression that states a reward's amount. Where a method only passes it on, it is the one in the call."""
    node = bare(node)
    declaration = local_declaration(node) if node.type == "identifier" else None
    binding = scope.bindings.get(declaration) if declaration else None
    if binding and binding.argument:
        return stated_amount(*binding.argument)
    return (node, scope)


def unsigned(amount: Node) -> Node:
    """An amount without the sign in front of it."""
    if amount.type == "prefix_unary_expression":
        return parts(amount)[-1]
    return amount


def field_of(amount: Node, scope: Scope) -> str:
    """The field of the Inspector that holds the amount. Empty if none does."""
    name = unsigned(amount)
    found = resolve(name, scope)
    if found and simple_name(name) in (found[1].saved or {}):
        return simple_name(name)
    return ""

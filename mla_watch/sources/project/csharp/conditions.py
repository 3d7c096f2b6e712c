"""Which way an `if` goes in ordinary play."""

from tree_sitter import Node

from .scope import Scope
from .syntax import bare, operator, part, parts, text
from .types import type_of
from .unity_types import COMPONENTS
from .values import is_unassigned, logical, value_of


def usual_outcome(condition: Node | None, scope: Scope) -> bool | None:
    """Whether a condition holds in ordinary play. None if that is not known.

    An object that is tested for null is taken to be there, unless the scene says that it is not.
    """
    if not condition:
        return None
    condition = bare(condition)
    known = value_of(condition, scope)
    if isinstance(known, bool):
        return known
    sign = operator(condition)
    sides = list(filter(None, [part(condition, "left"), part(condition, "right")]))
    if condition.type == "prefix_unary_expression" and sign == "!":
        inner = usual_outcome(parts(condition)[-1], scope)
        return None if inner is None else not inner
    if condition.type == "binary_expression" and sign in ("&&", "||"):
        return logical(sign, [usual_outcome(side, scope) for side in sides])
    if condition.type == "binary_expression" and sign in ("==", "!=") and "null" in map(text, sides):
        tested = min(sides, key=lambda side: text(side) == "null")
        return _is_there(tested, scope, outcome=sign == "!=")
    pattern = " ".join(text(part(condition, "pattern")).split())
    if pattern in ("null", "not null"):
        return _is_there(parts(condition)[0], scope, outcome=pattern == "not null")
    if _is_object(condition, scope):
        return _is_there(condition, scope, outcome=True)
    return None


def _is_there(node: Node, scope: Scope, outcome: bool) -> bool | None:
    """The result of a null check: `outcome` if the object can be taken to exist, and else None."""
    holder = type_of(part(bare(node), "expression"), scope)
    # Whether a ray hit something changes all the time.
    if holder and holder.name.startswith("RaycastHit"):
        return None
    return None if is_unassigned(node, scope) else outcome


def _is_object(node: Node, scope: Scope) -> bool:
    """Whether an expression is a Unity object or one of the user's, which as a condition tests that it exists."""
    kind = type_of(node, scope)
    return kind is not None and (kind.declared is not None or kind.name in ("GameObject", *COMPONENTS))

"""Which way an `if` goes in ordinary play."""

from tree_sitter import Node

from .scope import Scope
from .syntax import bare, operator, part, parts, text
from .types import type_of
from .unity_types import COMPONENTS
from .values import is_unassigned, value_of


def usual_outcome(condition: Node | None, scope: Scope) -> bool | None:
    """It takes it that an object which is tested for null is there, unless the scene says that it is not."""
    if not condition:
        return None
    if isinstance(known := value_of(condition := bare(condition), scope), bool):
        return known
    sign, sides = operator(condition), [each for side in ("left", "right") if (each := part(condition, side))]
    if condition.type == "prefix_unary_expression" and sign == "!":
        inner = usual_outcome(parts(condition)[-1], scope)
        return None if inner is None else not inner
    if condition.type == "binary_expression" and sign in ("&&", "||"):
        outcomes, settles = [usual_outcome(side, scope) for side in sides], sign == "||"
        return settles if settles in outcomes else None if None in outcomes else not settles
    if condition.type == "binary_expression" and sign in ("==", "!=") and "null" in map(text, sides):
        return _is_there(min(sides, key=lambda side: text(side) == "null"), scope, sign == "!=")
    if (pattern := " ".join(text(part(condition, "pattern")).split())) in ("null", "not null"):
        return _is_there(parts(condition)[0], scope, pattern == "not null")
    return _is_there(condition, scope, True) if _is_object(condition, scope) else None


def _is_there(node: Node, scope: Scope, outcome: bool) -> bool | None:
    # Whether a ray hit something changes all the time.
    is_hit = (kind := type_of(part(bare(node), "expression"), scope)) and kind.name.startswith("RaycastHit")
    return None if is_hit or is_unassigned(node, scope) else outcome


def _is_object(node: Node, scope: Scope) -> bool:
    """Unity's objects stand for whether they exist."""
    kind = type_of(node, scope)
    return kind is not None and (kind.declared is not None or kind.name in ("GameObject", *COMPONENTS))

"""The least and the most that an expression can be. What is not understood has no bounds."""

import math
from collections.abc import Callable

from tree_sitter import Node

from mla_watch.sources.project.csharp.code import Member
from mla_watch.sources.project.csharp.scope import MOST_DEPTH, Scope, local_declaration
from mla_watch.sources.project.csharp.syntax import (
    FUNCTIONS,
    LOOPS,
    above,
    argument_name,
    arguments,
    bare,
    called,
    changed_by,
    contains,
    initial_value,
    operator,
    part,
    parts,
    receiver,
    simple_name,
    text,
    uses,
)
from mla_watch.sources.project.csharp.types import NAMES, resolve, type_of
from mla_watch.sources.project.csharp.values import declared_type, first_values, returned_by, value_of

from . import intervals
from .intervals import Interval, hull, real, whole

OPERATORS: dict[str, Callable[[Interval, Interval], Interval]] = {
    "+": Interval.__add__,
    "-": Interval.__sub__,
    "*": Interval.__mul__,
    "/": Interval.__truediv__,
}
# The methods of `Mathf` and `Math`, by name and number of arguments.
MATHS: dict[tuple[str, int], Callable[..., Interval]] = {
    ("Abs", 1): abs,
    ("Min", 2): intervals.least,
    ("Max", 2): intervals.most,
    ("Clamp", 3): intervals.clamped,
    ("Clamp01", 1): lambda value: intervals.clamped(value, real(0, 0), real(1, 1)),
    ("Lerp", 3): intervals.interpolated,
    ("Exp", 1): intervals.exponential,
    ("Sqrt", 1): intervals.root,
    ("Pow", 2): intervals.raised,
}
# Unity's methods and properties whose range is the same whatever they are given.
RANGES = {
    "Mathf.InverseLerp": real(0, 1),
    "Mathf.Sin": real(-1, 1),
    "Mathf.Cos": real(-1, 1),
    "Mathf.DeltaAngle": real(-180, 180),
    "Random.value": real(0, 1),
    "Time.time": real(0),
    "Time.deltaTime": real(0),
    "Time.fixedDeltaTime": real(0),
    "Vector2.Distance": real(0),
    "Vector3.Distance": real(0),
    "Vector2.Angle": real(0, 180),
    "Vector3.Angle": real(0, 180),
    "Quaternion.Angle": real(0, 180),
}
DIRECTIONS = ("forward", "back", "up", "down", "left", "right")


def bounds_of(node: Node | None, scope: Scope) -> Interval:
    """The range of an expression's value."""
    if not node or scope.depth > MOST_DEPTH:
        return Interval()
    node = bare(node)
    value = value_of(node, scope)
    if type(value) is int:
        # In `flag ? 1 : 0.5f` or `Mathf.Max(1, 0.5f)`, C# makes a `float` of a whole number.
        is_surely_whole = node.type == "integer_literal" or node.type in NAMES
        return Interval(value, value, is_whole=is_surely_whole)
    if type(value) is float:
        return real(value, value) if math.isfinite(value) else real()
    match node.type:
        case "cast_expression":
            return _as_type(bounds_of(part(node, "value"), scope), part(node, "type"))
        case "prefix_unary_expression" if operator(node) == "-":
            return -bounds_of(parts(node)[-1], scope)
        case "prefix_unary_expression" if operator(node) == "+":
            return bounds_of(parts(node)[-1], scope)
        case "conditional_expression":
            return _of_choice(node, scope)
        case "binary_expression" if operator(node) in OPERATORS:
            left, right = (bounds_of(part(node, side), scope) for side in ("left", "right"))
            result = OPERATORS[operator(node)](left, right)
            return intervals.clamped(result, whole(0, 0), whole(1, 1)) if _is_share(node, scope) else result
        case "invocation_expression":
            return _of_call(node, scope)
    return _of_name(node, scope) if node.type in NAMES else Interval()


def _is_share(node: Node, scope: Scope) -> bool:
    """Whether an expression is a part over its whole: `x / (x + c)`, with neither of them negative."""
    if operator(node) != "/":
        return False
    dividend, divisor = (_without_cast(side) for side in parts(node))
    terms = [_without_cast(term) for term in parts(divisor)] if operator(divisor) == "+" else []
    is_term = dividend.type == "identifier" and text(dividend) in map(text, terms)
    return is_term and all(bounds_of(term, scope).low >= 0 for term in terms)


def _without_cast(node: Node) -> Node:
    node = bare(node)
    return bare(parts(node)[-1]) if node.type == "cast_expression" and text(part(node, "type")) == "float" else node


def _as_type(bounds: Interval, written: Node | None) -> Interval:
    """A range converted to the C# type that is written."""
    if text(written) in ("float", "double"):
        return bounds.as_real()
    if text(written) in ("int", "long"):
        return bounds.as_whole()
    return bounds if text(written) == "var" else Interval()


def _of_choice(choice: Node, scope: Scope) -> Interval:
    """The range of `?:`. A setting may pick one arm, but the type is that of both."""
    arms = [bounds_of(part(choice, arm), scope) for arm in ("consequence", "alternative")]
    holds = value_of(part(choice, "condition"), scope)
    if holds is None:
        return hull(arms)
    return arms[0 if holds else 1].typed_like(hull(arms))


def _of_call(call: Node, scope: Scope) -> Interval:
    """The range of what a method of the user's, or of Unity's, returns."""
    function = part(call, "function")
    found = resolve(function, scope, call)
    if found:
        results = hull(bounds_of(*returned) for returned in returned_by(call, scope))
        return _as_type(results, part(found[0].node, "returns") or part(found[0].node, "type"))
    owner = simple_name(receiver(function))
    given = arguments(call)
    is_in_order = not any(argument_name(argument.parent) for argument in given)
    if owner in ("Mathf", "Math") and is_in_order and (maths := MATHS.get((called(call), len(given)))):
        return maths(*(bounds_of(argument, scope) for argument in given))
    if owner in ("Vector2", "Vector3") and called(call) == "Dot":
        return real(-1, 1) if all(_is_direction(argument, scope) for argument in given) else real()
    return RANGES.get(f"{owner}.{called(call)}", Interval())


def _is_direction(node: Node, scope: Scope) -> bool:
    """Whether a vector is surely no longer than 1."""
    node = bare(node)
    if node.type == "prefix_unary_expression":
        return _is_direction(parts(node)[-1], scope)
    if node.type == "identifier":
        declaration = local_declaration(node)
        first = declaration and _only_value(declaration)
        return bool(first and scope.depth <= MOST_DEPTH and _is_direction(first, scope.deeper()))
    if node.type != "member_access_expression" or resolve(node, scope):
        return False
    if simple_name(node) in DIRECTIONS:
        holder = type_of(receiver(node), scope)
        return holder is not None and holder.name in ("Transform", "Vector2", "Vector3")
    return simple_name(node) == "normalized"


def _only_value(declaration: Node) -> Node | None:
    """What a local vector is declared with, if nothing changes it or a part of it."""
    if declaration.type != "variable_declarator":
        return None
    block = next((outer for outer in above(declaration) if outer.type == "block"), None)
    for use in uses(block, text(part(declaration, "name"))):
        holder = use.parent
        if holder and (holder.type.endswith("access_expression") or changed_by(holder) == use):
            return None
    return initial_value(declaration)


def _of_name(node: Node, scope: Scope) -> Interval:
    """The range of a variable, a parameter, a member of the user's, or a property of Unity's."""
    target = receiver(node)
    name = simple_name(node)
    declaration = None if target else local_declaration(node)
    if declaration:
        return _of_local(node, declaration, scope)
    found = resolve(node, scope)
    if found:
        return _of_member(*found)
    if name in ("magnitude", "sqrMagnitude") and target:
        return real(0)
    if name == "StepCount":
        return whole(0, _max_step(target, scope) or math.inf)
    if name == "MaxStep":
        return whole(0)
    return RANGES.get(f"{simple_name(target)}.{name}", Interval())


def _max_step(target: Node | None, scope: Scope) -> int:
    """The Max Step of the agent whose member is read. 0 if it has none, or that is not known."""
    is_own = not target or target.type in ("this", "base")
    saved = (scope.saved or {}).get("MaxStep", "")
    if not is_own or not saved.isdecimal() or scope.code.matching("MaxStep", r"\bMaxStep\s*[-+*]?=[^=]"):
        return 0
    return int(saved)


def _of_local(name: Node, declaration: Node, scope: Scope) -> Interval:
    """The range of a local variable or a parameter where it is read, after the assignments before that."""
    written = declared_type(declaration)
    binding = scope.bindings.get(declaration)
    bounds = Interval()
    if binding and binding.argument:
        bounds = bounds_of(*binding.argument)
    elif declaration.type == "variable_declarator":
        bounds = bounds_of(initial_value(declaration), scope.deeper())
    bounds = _as_type(bounds, written)
    unknown = Interval().typed_like(bounds)

    for change in scope.source.changes.get(text(name), ()):
        if local_declaration(changed_by(change) or change) != declaration:
            # In `(a, b) = ...` what changes is no single name.
            if (changed_by(change) or change).type == "tuple_expression":
                return unknown
            continue
        if any(outer.type in (*LOOPS, *FUNCTIONS) and not _declares(outer, declaration) for outer in above(change)):
            return unknown
        if change.end_byte <= name.start_byte:
            after = _after(change, bounds, scope.deeper()).typed_like(bounds)
            bounds = after if _always_precedes(change, name) else hull([bounds, after])
    return bounds


def _declares(outer: Node, declaration: Node) -> bool:
    """Whether the body of a loop or a function makes this variable anew each time."""
    body = part(outer, "body")
    return body is not None and contains(body, declaration)


def _always_precedes(change: Node, use: Node) -> bool:
    """Whether an assignment is a statement of a block that the later use is in."""
    statement = change.parent
    if not statement or statement.type != "expression_statement" or not statement.parent:
        return False
    return statement.parent.type == "block" and contains(statement.parent, use)


def _after(change: Node, before: Interval, scope: Scope) -> Interval:
    """The range of a variable after an assignment, `++` or `--`. An `out` argument may make it anything."""
    sign = operator(change)
    if sign in ("++", "--"):
        return OPERATORS[sign[0]](before, whole(1, 1))
    if sign == "=":
        return bounds_of(part(change, "right"), scope)
    if change.type == "assignment_expression" and sign[:-1] in OPERATORS:
        return OPERATORS[sign[:-1]](before, bounds_of(part(change, "right"), scope))
    return Interval()


def _of_member(member: Member, scope: Scope) -> Interval:
    """The range of what a getter computes, or the sign of a private count. Other members are known by type alone."""
    written = declared_type(member.node)
    if member.node.type == "property_declaration" and not scope.is_changed(member.name):
        body = part(member.node, "value")
        if body and body.type == "arrow_expression_clause" and not member.modifiers & {"virtual", "override"}:
            return _as_type(hull(bounds_of(result, scope) for result in first_values(member)), written)
    return _as_type(Interval(low=0) if _only_counts_up(member, scope) else Interval(), written)


def _only_counts_up(member: Member, scope: Scope) -> bool:
    """Whether a field is never negative, as it is private, and is only reset and added to."""
    is_partial = len(member.owner.declarations) > 1
    if member.node.type != "variable_declarator" or member.modifiers - {"private"} or is_partial:
        return False
    amounts = first_values(member)
    for change in member.source.changes.get(member.name, ()):
        if operator(change) not in ("=", "+=", "++"):
            return False
        amounts += filter(None, [part(change, "right")])
    return all(_is_never_negative(bare(amount), scope) for amount in amounts)


def _is_never_negative(amount: Node, scope: Scope) -> bool:
    """Whether an amount is a constant or a span of time that is not negative. It follows no other changing field."""
    value = value_of(amount, scope)
    if isinstance(value, int | float):
        return value >= 0
    return RANGES.get(text(amount), Interval()).low >= 0

"""The value of an expression, and the length of a list, where nothing at run time can change them."""

import contextlib
import math
import operator as operators
import re
from collections.abc import Callable, Iterator
from typing import Any

from tree_sitter import Node

from mla_watch.model.project.code import Constant

from .code import Member
from .identity import are_same
from .scope import MOST_DEPTH, Scope, local_declaration
from .syntax import (
    FUNCTIONS,
    above,
    arguments,
    bare,
    below,
    called,
    initial_value,
    operator,
    part,
    parts,
    receiver,
    simple_name,
    text,
    uses,
)
from .types import NAMES, enter, resolve, type_of, written_type

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operators.add,
    "-": operators.sub,
    "*": operators.mul,
    "/": lambda a, b: math.trunc(a / b) if isinstance(a + b, int) else a / b,
    "%": lambda a, b: type(a + b)(math.fmod(a, b)),
    "<": operators.lt,
    "<=": operators.le,
    ">": operators.gt,
    ">=": operators.ge,
    "==": operators.eq,
    "!=": operators.ne,
}
MATHS: dict[str, Callable[..., Any]] = {"Min": min, "Max": max, "Abs": abs}
RESIZING = r"\s*\??\.\s*(Add|AddRange|Insert|InsertRange|Remove\w*|Clear|Enqueue|Dequeue|Push|Pop)\s*\("
Place = tuple[Node, Scope]


def value_of(node: Node | None, scope: Scope) -> Constant | None:
    if not node or scope.depth > MOST_DEPTH:
        return None
    with contextlib.suppress(ArithmeticError, TypeError, ValueError):
        return _value_of(bare(node), scope)
    return None


def whole_number(node: Node | None, scope: Scope) -> int | None:
    value = value_of(node, scope)
    return value if type(value) is int else None


def _value_of(node: Node, scope: Scope) -> Constant | None:
    """Python's own errors stand for an operand that is unknown."""
    match node.type:
        case "integer_literal":
            return int(text(node).rstrip("uUlL"), 16 if "x" in text(node).lower() else 10)
        case "real_literal":
            return float(text(node).rstrip("fFdDmM"))
        case "boolean_literal":
            return text(node) == "true"
        case "string_literal":
            return None if "\\" in text(node) else text(node)[1:-1]
        case "cast_expression":
            return _as_type(value_of(part(node, "value"), scope), part(node, "type"))
        case "prefix_unary_expression" if (inner := value_of(parts(node)[-1], scope)) is not None:
            return not inner if operator(node) == "!" else _of_binary(operator(node), 0, inner)
        case "conditional_expression" if (inner := value_of(part(node, "condition"), scope)) is not None:
            return value_of(part(node, "consequence" if inner else "alternative"), scope)
        case "binary_expression":
            left, sign, right = part(node, "left"), operator(node), part(node, "right")
            if sign in ("==", "!=") and (same := are_same(left, right, scope)) is not None:
                return same == (sign == "==")
            return _of_binary(sign, value_of(left, scope), value_of(right, scope))
        case "invocation_expression":
            return _of_call(node, scope)
    return _of_name(node, scope) if node.type in NAMES else None


def _of_binary(sign: str, left: Constant | None, right: Constant | None) -> Constant | None:
    if sign in ("&&", "||"):
        settles = sign == "||"
        return settles if left is settles or right is settles else None if None in (left, right) else not settles
    if left is None or right is None or sign not in OPERATORS:
        return None
    value: Constant = OPERATORS[sign](left, right)
    return value


def _of_call(call: Node, scope: Scope) -> Constant | None:
    name, target = called(call), receiver(part(call, "function"))
    if name in MATHS and simple_name(target) in ("Mathf", "Math"):
        value: Constant = MATHS[name](*(value_of(each, scope) for each in arguments(call)))
        return value
    if name == "GetLength" and (shape := shape_of(target, scope)):
        return dict(enumerate(shape)).get(whole_number(arguments(call)[0], scope))  # type: ignore[arg-type]
    entered = enter(call, scope)
    return _agreed([value_of(each, entered[1]) for each in _results(entered[0])]) if entered else None


def _of_name(node: Node, scope: Scope) -> Constant | None:
    name, target = simple_name(node), receiver(node)
    if not target and (declaration := local_declaration(node)):
        binding = scope.bindings.get(declaration)
        if binding and not binding.argument:
            return binding.value
        written = part(declaration, "type") or part(declaration.parent, "type")
        return _as_type(_agreed([value_of(*each) for each in _local_origins(node, declaration, scope)]), written)
    if not (found := resolve(node, scope)):
        if name in ("Length", "Count") and (shape := shape_of(target, scope)):
            return math.prod(shape)
        is_max_step = name == "MaxStep" and (not target or target.type in ("this", "base")) and scope.saved
        is_assigned = any(name in source.changes for source in scope.code.sources_of(scope.runner))
        return (
            int((scope.saved or {})[name]) if is_max_step and name in (scope.saved or {}) and not is_assigned else None
        )
    member, inside = found
    if member.owner.is_enum:
        return enum_values(member, inside).get(name)
    written = part(member.node, "type") or part(member.node.parent, "type")
    if _is_saved(member):
        if inside.saved is None or any(True for _ in _assignments(member, inside)):
            return None
        if (saved := inside.saved.get(_saved_name(member))) is not None:
            return saved if text(written) == "string" else _as_type(float(saved), written)
    # Until a later assignment runs, the field has another value.
    if any(True for _ in _assignments(member, inside)):
        return None
    return _as_type(_agreed([value_of(each, inside) for each in _first_values(member)]), written)


def _as_type(value: Constant | None, written: Node | None) -> Constant | None:
    name = text(written)
    if value is None or isinstance(value, str) or name == "var":
        return value
    return float(value) if name in ("float", "double") else bool(value) if name == "bool" else int(value)


def _agreed(values: list[Any]) -> Any:
    return values[0] if values and all(value == values[0] for value in values) else None


def enum_values(member: Member, scope: Scope) -> dict[str, int | None]:
    """Of the enum that has this member."""
    values: dict[str, int | None] = {}
    following: int | None = 0
    for name, (each, *_) in member.owner.members.items():
        values[name] = value = whole_number(given, scope) if (given := part(each.node, "value")) else following
        following = None if value is None else value + 1
    return values


def shape_of(node: Node | None, scope: Scope) -> tuple[int, ...] | None:
    """The length of a list, or of each side of an array."""
    if not node or scope.depth > MOST_DEPTH:
        return None
    node = bare(node)
    if node.type.endswith("creation_expression") or node.type == "initializer_expression":
        return _of_new(node, scope)
    if node.type == "invocation_expression":
        target = receiver(part(node, "function"))
        if simple_name(target) == "Enum" and called(node) in ("GetValues", "GetNames"):
            named = written_type(part(next(below(node, "typeof_expression"), None), "type"), scope)
            return (len(named.declared.members),) if named and named.declared else None
        entered = enter(node, scope)
        shapes = [shape_of(each, entered[1]) for each in _results(entered[0])] if entered else []
        return _agreed(shapes)  # type: ignore[no-any-return]
    if node.type not in NAMES or not (kind := type_of(node, scope)) or kind.name not in ("[]", "List", "IList"):
        return None
    if not receiver(node) and (declaration := local_declaration(node)):
        if kind.name != "[]" and _may_be_resized(uses(_method_around(node), text(node))):
            return None
        return _agreed([shape_of(*each) for each in _local_origins(node, declaration, scope)])  # type: ignore[no-any-return]
    return _of_field(*found, is_array=kind.name == "[]") if (found := resolve(node, scope)) else None


def _of_new(node: Node, scope: Scope) -> tuple[int, ...] | None:
    if sides := parts(part(part(node, "type"), "rank")):
        sizes = [whole_number(each, scope) for each in sides]
        return None if None in sizes else tuple(filter(lambda size: size is not None, sizes))  # type: ignore[arg-type]
    listed = next(below(node, "initializer_expression", skip=("argument_list",)), None)
    if not listed or parts(listed, "initializer_expression") or arguments(node):
        return None
    return (len(parts(listed)),)


def _of_field(member: Member, scope: Scope, is_array: bool) -> tuple[int, ...] | None:
    name = text(part(member.node, "name"))
    if not is_array:
        mentions = [one for source in scope.code.sources_of(scope.runner) for one in uses(source.root, name)]
        if _may_be_resized(mentions) or scope.code.matching(name, rf"\.{re.escape(name)}{RESIZING}"):
            return None
    shapes = [shape_of(*each) if each else None for each in _assignments(member, scope)]
    if _is_saved(member) and not shapes:
        return (size,) if (size := _saved_length(member, scope)) is not None else None
    # An array that the Inspector leaves empty is the script's to make.
    if _is_saved(member) and (size := _saved_length(member, scope)) != 0:
        shapes.append(None if size is None else (size,))
    elif not _is_saved(member):
        shapes += [shape_of(each, scope) for each in _first_values(member)]
    return _agreed(shapes)  # type: ignore[no-any-return]


def _saved_length(member: Member, scope: Scope) -> int | None:
    """A list of whole numbers or flags is saved as hex, which does not say how wide an item is."""
    size = (scope.saved or {}).get(f"{_saved_name(member)}.Array.size", "")
    return int(size) if size.isdecimal() else None


def _may_be_resized(mentions: list[Node]) -> bool:
    """A list that is handed on may be filled there."""
    for each in mentions:
        holder = each.parent
        if holder and holder.type == "argument":
            call = holder.parent and holder.parent.parent
            if not call or called(call) != "AddObservation":
                return True
        elif holder and holder.parent and re.match(RESIZING, text(holder.parent)[len(text(each)) :]):
            return True
    return False


def _method_around(node: Node) -> Node:
    return next((each for each in above(node) if each.parent and each.parent.type == "declaration_list"), node)


def _local_origins(name: Node, declaration: Node, scope: Scope) -> list[Place]:
    """The one expression that it holds. None of them if it is ever changed."""
    method = _method_around(name)
    for change in scope.source.changes.get(text(name), ()):
        if method.start_byte <= change.start_byte < method.end_byte:
            return []
    if (binding := scope.bindings.get(declaration)) and binding.argument:
        return [binding.argument]
    value = initial_value(declaration) if declaration.type == "variable_declarator" else None
    return [(value, scope.deeper())] if value else []


def _is_saved(member: Member) -> bool:
    marks = member.modifiers
    is_shown = "SerializeField" in marks or ("public" in marks and member.node.type == "variable_declarator")
    return is_shown and not marks & {"const", "static", "readonly", "NonSerialized"}


def _saved_name(member: Member) -> str:
    name = text(part(member.node, "name"))
    return name if member.node.type == "variable_declarator" else f"<{name}>k__BackingField"


def is_unassigned(node: Node, scope: Scope) -> bool:
    """Whether it is a reference that the Inspector leaves at None, and no script sets."""
    if not (found := resolve(bare(node), scope)) or not _is_saved(member := found[0]):
        return False
    is_empty = (found[1].saved or {}).get(f"{_saved_name(member)}.fileID") == "0"
    return is_empty and not any(True for _ in _assignments(*found))


def _first_values(member: Member) -> list[Node]:
    if member.node.type == "variable_declarator":
        return list(filter(None, [initial_value(member.node)]))
    accessors = parts(part(member.node, "accessors"))
    getter = next((part(each, "body") for each in accessors if text(part(each, "name")) == "get"), None)
    if not (body := getter or part(member.node, "value")):
        return []
    return _results(body) if body.type in ("block", "arrow_expression_clause") else [body]


def _results(body: Node) -> list[Node]:
    returns = [body] if body.type == "arrow_expression_clause" else below(body, "return_statement", skip=FUNCTIONS)
    return [value for each in returns for value in parts(each)]


def _assignments(member: Member, scope: Scope) -> Iterator[Place | None]:
    """What any script assigns to a member of this name. None for a value that cannot be followed."""
    if "const" in member.modifiers:
        return
    name, own = text(part(member.node, "name")), scope.code.sources_of(scope.runner)
    for source in own:
        for change in source.changes.get(name, ()):
            is_plain = change.type == "assignment_expression" and operator(change) == "="
            value = part(change, "right") if is_plain and source is scope.source else None
            yield (value, scope.deeper()) if value else None
    if member.modifiers & {"public", "internal"}:
        pattern = rf"\.{re.escape(name)}\s*(\+\+|--|[-+*/|&]?=[^=])"
        if set(scope.code.matching(name, pattern)) - {source.path for source in own}:
            yield None

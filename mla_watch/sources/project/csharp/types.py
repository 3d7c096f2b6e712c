"""The type of an expression, and the member that a name or a call means."""

from dataclasses import dataclass, replace

from tree_sitter import Node

from . import unity_types
from .code import Class, Member
from .scope import MOST_DEPTH, Binding, Scope, local_declaration
from .syntax import (
    argument_name,
    arguments,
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
from .unity_types import DICTIONARIES, LISTS, PARTS, SAME_AS, SCALAR, SCALARS

NAMES = ("identifier", "generic_name", "member_access_expression", "member_binding_expression")
COMPARISONS = ("==", "!=", "<", ">", "<=", ">=", "&&", "||")
GET_COMPONENT = ("GetComponent", "GetComponentInChildren", "GetComponentInParent", "FindObjectOfType")
ONE_ITEM = ("First", "Last", "FirstOrDefault", "LastOrDefault", "ElementAt", "Find", "Peek", "Dequeue", "Pop")
SAME_ITEMS = ("Where", "OrderBy", "OrderByDescending", "Take", "Skip", "ToList", "ToArray", "FindAll", "GetRange")
COUNTS = ("Count", "Length", "GetLength", "Any", "All", "Contains", "ContainsKey", "IndexOf", "Sum", "Average")


@dataclass(frozen=True)
class Type:
    """A C# type, with its type arguments, and its class if that is the user's.

    An array is named `[]`, and a nullable `?`.
    """

    name: str
    arguments: "tuple[Type | None, ...]" = ()
    declared: Class | None = None

    @property
    def item(self) -> "Type | None":
        """The type of this collection's items, as `foreach` gives them. None if it is no known collection."""
        if self.name in DICTIONARIES and not self.declared:
            return Type("KeyValuePair", self.arguments)
        if self.name in LISTS and self.arguments and not self.declared:
            return self.arguments[0]
        return None


NUMBER = Type(SCALAR)


def written_type(node: Node | None, scope: Scope) -> Type | None:
    """The type that a declaration or a cast names. None for `var`."""
    if not node or node.type == "implicit_type":
        return None
    if node.type in ("array_type", "nullable_type"):
        return Type("[]" if node.type == "array_type" else "?", (written_type(part(node, "type"), scope),))
    name = simple_name(node) or text(node)
    declared = scope.code.find(node, scope.source) or _nested_class(name, scope)
    if declared:
        return Type(name, declared=declared)
    listed = parts(part(node, "name") or node, "type_argument_list")
    inner = tuple(written_type(argument, scope) for brackets in listed for argument in parts(brackets))
    return Type(SCALAR if name in SCALARS else SAME_AS.get(name, name), inner)


def _nested_class(name: str, scope: Scope) -> Class | None:
    """The class of this name that is nested in the scope's class, or in one of its bases."""
    outers = {f"{base.outer}.{base.name}".lstrip(".") for base in scope.code.lineage(scope.owner).classes}
    return next((nested for nested in scope.code.named(name) if nested.outer in outers), None)


def type_of(node: Node | None, scope: Scope) -> Type | None:
    """The type of an expression. None if that is not known."""
    if not node or scope.depth > MOST_DEPTH:
        return None
    node = bare(node)
    match node.type:
        case "integer_literal" | "real_literal" | "boolean_literal" | "is_pattern_expression" | "is_expression":
            return NUMBER
        case "this":
            return Type(scope.owner.name, declared=scope.owner)
        case "predefined_type":
            return written_type(node, scope)
        case "cast_expression" | "object_creation_expression" | "array_creation_expression" | "default_expression":
            return written_type(part(node, "type"), scope)
        case "as_expression":
            return written_type(part(node, "right"), scope)
        case "implicit_array_creation_expression":
            return Type("[]", (_common([type_of(item, scope) for item in parts(parts(node)[-1])]),))
        case "prefix_unary_expression" | "postfix_unary_expression":
            is_not = node.type.startswith("prefix") and operator(node) == "!"
            return NUMBER if is_not else type_of(parts(node)[-1], scope)
        case "conditional_expression":
            return _common([type_of(part(node, arm), scope) for arm in ("consequence", "alternative")])
        case "switch_expression":
            return _common([type_of(parts(arm)[-1], scope) for arm in parts(node, "switch_expression_arm")])
        case "conditional_access_expression":
            return type_of(parts(node)[-1], scope)
        case "binary_expression":
            return _of_binary(node, scope)
        case "element_access_expression" | "element_binding_expression":
            return _of_element(type_of(receiver(node), scope))
        case "invocation_expression":
            return _of_name(part(node, "function"), scope, node)
    return _of_name(node, scope) if node.type in NAMES else None


def _common(types: list[Type | None]) -> Type | None:
    """The one type that all the known ones among these are, or None.

    Unknown ones are passed over, as the compiler has seen to it that they agree.
    """
    known = set(filter(None, types))
    return known.pop() if len(known) == 1 else None


def _of_binary(node: Node, scope: Scope) -> Type | None:
    """The type of an expression with two operands, such as `a * b`. None if that is not known."""
    sign = operator(node)
    if sign in COMPARISONS:
        return NUMBER
    left, right = (type_of(part(node, side), scope) for side in ("left", "right"))
    if sign == "??":
        # The right side is converted to the left one's type, if it can be.
        held = left.arguments[0] if left and left.name == "?" else None
        return held if held and held.name in PARTS else right
    if any(side and side.declared and not side.declared.is_enum for side in (left, right)):
        # The user's own operator may give anything.
        return None
    first, second = (side.name if side and not side.declared else None for side in (left, right))
    if {first, second} == {"Vector2", "Vector3"}:
        # Only Vector2 multiplies and divides by a vector, so the Vector3 loses its z. A sum does not compile.
        return Type("Vector2") if sign in ("*", "/") else None
    if {first, second} & {"Matrix4x4", "Vector4"}:
        return None
    if sign == "*" and first == "Quaternion":
        if second in ("Vector2", "Vector3"):
            return Type("Vector3")
        return right if second == "Quaternion" else None
    if first in PARTS or (first == SCALAR and sign != "*"):
        return left
    # Something times a Vector2 may be a rotation, which gives a Vector3.
    if first == SCALAR or second == "Vector3" or (second in ("Vector2", SCALAR) and sign in "+-%"):
        return right if second in PARTS or second == SCALAR else None
    return None


def _of_element(holder: Type | None) -> Type | None:
    """The type that indexing a value of this type gives, as in `holder[i]`."""
    if not holder or holder.declared:
        return None
    if holder.name in DICTIONARIES:
        return holder.arguments[-1] if holder.arguments else None
    if holder.name in PARTS or unity_types.member_type(holder.name, "[]"):
        return NUMBER
    return holder.item


def _of_name(node: Node | None, scope: Scope, call: Node | None = None) -> Type | None:
    """The type of a variable, a member or a type's own name. With a `call`, the type that the method returns."""
    if not node:
        return None
    name = simple_name(node)
    declaration = local_declaration(node) if node.type == "identifier" else None
    if declaration:
        return _of_local(declaration, scope)
    found = resolve(node, scope, call)
    if found:
        return _of_member(*found)
    type_arguments = parts(part(node, "name") or node, "type_argument_list") if name in GET_COMPONENT else []
    if type_arguments:
        return written_type(parts(type_arguments[0])[0], scope)
    target = receiver(node)
    holder = type_of(target, scope) if target and target.type != "base" else Type("", declared=scope.owner)
    if holder and (known := _of_builtin(holder, name, scope)):
        return known
    # A type's own name, as in `Mathf.Abs` or `UnityEngine.Random.value`.
    if call or (target and holder and not holder.declared):
        return None
    named = written_type(node, scope)
    is_unitys = not target or text(target) in ("UnityEngine", "System")
    if named and (named.declared or (is_unitys and unity_types.is_known(named.name))):
        return named
    return None


def _of_member(member: Member, scope: Scope) -> Type | None:
    """The declared type of a member of the user's, or what it returns if it is a method."""
    if member.owner.is_enum:
        return Type(member.owner.name, declared=member.owner)
    declaration = member.node.parent if member.node.type == "variable_declarator" else member.node
    written = written_type(part(declaration, "returns") or part(declaration, "type"), scope)
    if written and written.name == "T":
        return _type_argument(member, scope)
    return written


def _type_argument(member: Member, scope: Scope) -> Type | None:
    """The type that `T` stands for in a generic base's member: `Game`, in `class Game : Singleton<Game>`."""
    for source, declaration in scope.runner.declarations:
        for base_list in parts(declaration, "base_list"):
            base = parts(base_list)[0]
            listed = [argument for brackets in parts(base, "type_argument_list") for argument in parts(brackets)]
            if simple_name(base) == member.owner.name and len(listed) == 1 and not member.is_method:
                return written_type(listed[0], replace(scope, source=source))
    return None


def _of_builtin(holder: Type, name: str, scope: Scope) -> Type | None:
    """The type of a member that C# or Unity declares."""
    owner = scope.code.lineage(holder.declared).root if holder.declared else holder.name
    if owner == "?":
        if name == "HasValue":
            return NUMBER
        if name in ("Value", "GetValueOrDefault"):
            return holder.arguments[0]
        return None
    if owner == "KeyValuePair" or owner in DICTIONARIES:
        pair = dict(zip(("Key", "Value"), holder.arguments, strict=False))
        if name in pair:
            return pair[name]
        if name.removesuffix("s") in pair:
            return Type("IEnumerable", (pair[name.removesuffix("s")],))
    if holder.item or owner in LISTS:
        if name in COUNTS:
            return NUMBER
        if name in ONE_ITEM:
            return holder.item
        if name in SAME_ITEMS:
            return Type("List", (holder.item,))
        return None
    known = unity_types.member_type(owner, name)
    return Type(known) if known else None


def _of_local(declaration: Node, scope: Scope) -> Type | None:
    """The type of a local variable or a parameter: as written, or for `var` that of what it is given."""
    is_variable = declaration.type == "variable_declarator"
    written = written_type(part(declaration.parent if is_variable else declaration, "type"), scope)
    if written:
        return written
    if declaration.type == "foreach_statement":
        holder = type_of(part(declaration, "right"), scope.deeper())
        return holder.item if holder else None
    if not is_variable:
        return None
    return type_of(initial_value(declaration), scope.deeper())


def resolve(node: Node | None, scope: Scope, call: Node | None = None) -> tuple[Member, Scope] | None:
    """The user's member that a name means, and the scope in it. With a `call`, the method that takes its arguments."""
    if not node or node.type not in NAMES or scope.depth > MOST_DEPTH:
        return None
    name = simple_name(node)
    target = receiver(node)
    local = None if target else local_declaration(node)
    if local:
        function = Member(scope.owner, scope.source, local)
        if not function.is_method:
            return None
        return (function, scope.inside(function))
    other = None
    if not target or target.type == "this":
        members = scope.code.members(scope.owner, name)
        if any(member.modifiers & {"virtual", "abstract", "override"} for member in members):
            members = scope.code.members(scope.runner, name)
    elif target.type == "base":
        members = [member for member in scope.code.members(scope.owner, name) if member.owner is not scope.owner]
    else:
        holder = type_of(target, scope)
        other = holder.declared if holder else None
        members = scope.code.members(other, name) if other else []
    fitting = _overloads_for(call, members, scope) if call else [member for member in members if not member.is_method]
    if not fitting:
        return None
    return (fitting[0], scope.inside(fitting[0], other))


def _overloads_for(call: Node, members: list[Member], scope: Scope) -> list[Member]:
    """The overloads that may take a call, with the one that does first. Empty if that cannot be told."""
    fitting = [member for member in members if _takes(member, call)]
    if _is_ambiguous(fitting):
        fitting = [member for member in fitting if _has_types_of(member, call, scope)]
    # Overloads that differ only in the kind of number are not told apart.
    return [] if _is_ambiguous(fitting) else fitting


def _is_ambiguous(methods: list[Member]) -> bool:
    """Whether the first two of these overloads are of one class, so that neither hides the other."""
    return len(methods) > 1 and methods[1].owner is methods[0].owner


def parameters(method: Member) -> list[Node]:
    return parts(part(method.node, "parameters"), "parameter")


def _passed(method: Member, call: Node) -> dict[Node, Node]:
    """The argument that each parameter is given, by its name or else by its place."""
    by_name = {text(part(parameter, "name")): parameter for parameter in parameters(method)}
    pairs = zip(parameters(method), arguments(call), strict=False)
    return {by_name.get(argument_name(argument.parent), parameter): argument for parameter, argument in pairs}


def _has_types_of(method: Member, call: Node, scope: Scope) -> bool:
    """Whether each argument of a call has the type of the method's parameter that it is for."""
    return all(
        written_type(part(parameter, "type"), scope.inside(method)) == type_of(argument, scope)
        for parameter, argument in _passed(method, call).items()
    )


def _takes(member: Member, call: Node) -> bool:
    """Whether a member is a method that accepts the number and the names of a call's arguments."""
    needed = sum(not initial_value(parameter) for parameter in parameters(member))
    names = {"", *(text(part(parameter, "name")) for parameter in parameters(member))}
    has_names = all(argument_name(argument.parent) in names for argument in arguments(call))
    return member.is_method and has_names and needed <= len(arguments(call)) <= len(parameters(member))


def enter(call: Node, scope: Scope) -> tuple[Node, Scope] | None:
    """The body of the user's method that a call surely runs, with each parameter bound to its argument."""
    found = resolve(part(call, "function"), scope, call)
    if not found:
        return None
    method, inside = found
    is_replaceable = inside.runner is not scope.runner and method.modifiers & {"virtual", "override"}
    if is_replaceable and any(called(call) in derived.members for derived in scope.code.derived_from(inside.runner)):
        return None
    body = part(method.node, "body")
    if not body or body.has_error:
        return None
    given = {parameter: (default, inside) for parameter in parameters(method) if (default := initial_value(parameter))}
    for parameter, argument in _passed(method, call).items():
        given[parameter] = (argument, scope)
    for parameter, passed in given.items():
        inside = inside.binding(parameter, Binding("", argument=passed))
    return body, inside

"""Whether an episode ends because its time has run out, and not for anything that the agent did."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from mla_watch.sources.project.csharp.scope import Scope, local_declaration
from mla_watch.sources.project.csharp.syntax import (
    BRANCHES,
    above,
    bare,
    below,
    initial_value,
    operator,
    part,
    parts,
    simple_name,
    text,
)

from .requirements import Requirement, telling

CLOCKS = ("StepCount", "time", "fixedTime", "timeSinceLevelLoad", "realtimeSinceStartup")
TICKING = re.compile(r"OnActionReceived|CollectObservations|(Fixed|Late)?Update")
COMPARISONS = ("<", "<=", ">", ">=", "==")


def is_time_out(requirements: Sequence[Requirement]) -> bool:
    """Whether a step asks only that a clock has reached a limit. Flags, such as `isRunning`, may stand beside that."""
    tests = [each for each in telling(requirements) if not _is_flag_or_setting(each.condition)]
    return bool(tests) and all(_has_run_out(each) for each in tests)


def _is_flag_or_setting(condition: Node) -> bool:
    """Whether a test is a plain flag, or asks if there is a limit at all, as `maxSteps > 0` does."""
    is_limit_set = operator(condition) in (">", "!=") and text(part(condition, "right")) in ("0", "0f")
    return condition.type == "identifier" or is_limit_set


def _has_run_out(requirement: Requirement) -> bool:
    """Whether a requirement is that a clock has passed a limit. `StepCount < 100` is that it has not."""
    condition = requirement.condition
    sign = operator(condition)
    if condition.type != "binary_expression" or sign not in COMPARISONS:
        return False
    left, right = (_direction(side, requirement.scope) for side in parts(condition))
    gain = left - right
    if sign == "==":
        return bool(gain) and requirement.holds
    needs_more = sign.startswith(">") == requirement.holds
    return gain > 0 if needs_more else gain < 0


def _direction(node: Node, scope: Scope) -> int:
    """1 if an expression rises with time alone, -1 if it falls, and else 0."""
    node = bare(node)
    if node.type == "cast_expression":
        return _direction(parts(node)[-1], scope)
    if node.type == "binary_expression" and operator(node) in ("+", "-", "*", "/"):
        left, right = (_direction(side, scope) for side in parts(node))
        return left or (-right if operator(node) in ("-", "/") else right)
    if node.type == "identifier" and (declaration := local_declaration(node)):
        first = initial_value(declaration) if declaration.type == "variable_declarator" else None
        return _direction(first, scope) if first and first.end_byte <= node.start_byte else 0
    if node.type == "member_access_expression" and simple_name(node) in CLOCKS:
        return 1
    if node.type in ("prefix_unary_expression", "postfix_unary_expression") and operator(node) in ("++", "--"):
        node = parts(node)[-1]
    if text(node) == "StepCount":
        return 1
    return next(filter(None, map(_tick, scope.source.changes.get(simple_name(node), ()))), 0)


def _tick(change: Node) -> int:
    """1 if a change counts up on every step, -1 if down, and else 0.

    A timer that runs only under a condition, as while a car stands in its spot, measures something that the agent does.
    """
    if any(outer.type in BRANCHES and change not in below(part(outer, "condition")) for outer in above(change)):
        return 0
    method = text(part(next((outer for outer in above(change) if outer.type == "method_declaration"), None), "name"))
    amount = part(change, "right")
    is_by_time = simple_name(amount) in ("deltaTime", "fixedDeltaTime") and "Stay" not in method
    is_by_step = bool(TICKING.fullmatch(method)) and (not amount or text(amount) == "1")
    if not is_by_time and not is_by_step:
        return 0
    return {"++": 1, "+=": 1, "--": -1, "-=": -1}.get(operator(change), 0)

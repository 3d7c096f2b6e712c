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
    contains,
    initial_value,
    operator,
    part,
    parts,
    simple_name,
    text,
)

from .occasions import CONTACT
from .requirements import Requirement, telling

CLOCKS = ("StepCount", "time", "fixedTime", "timeSinceLevelLoad", "realtimeSinceStartup")
TICKING = re.compile(r"OnActionReceived|CollectObservations|(Fixed|Late)?Update")
COMPARISONS = ("<", "<=", ">", ">=", "==")


def is_time_out(requirements: Sequence[Requirement], entry: str) -> bool:
    """Whether a step asks only that a clock has reached a limit. Flags, such as `isRunning`, may stand beside that."""
    tests = [each for each in telling(requirements) if not _is_flag_or_setting(each.condition)]
    return bool(tests) and not CONTACT.fullmatch(entry) and all(_has_run_out(each, entry) for each in tests)


def _is_flag_or_setting(condition: Node) -> bool:
    """Whether a test is a plain flag, or asks if there is a limit at all, as `maxSteps > 0` does."""
    is_limit_set = operator(condition) in (">", "!=") and text(part(condition, "right")) in ("0", "0f", "null")
    return _is_flag(condition) or is_limit_set


def _has_run_out(requirement: Requirement, entry: str) -> bool:
    """Whether a requirement is that a clock has passed a limit. `StepCount < 100` is that it has not."""
    condition = requirement.condition
    sign = operator(condition)
    if condition.type != "binary_expression" or sign not in COMPARISONS:
        return False
    left, right = (_direction(side, requirement.scope, entry) for side in parts(condition))
    gain = left - right
    if sign == "==":
        return bool(gain) and requirement.holds
    needs_more = sign.startswith(">") == requirement.holds
    return gain > 0 if needs_more else gain < 0


def _direction(node: Node, scope: Scope, entry: str) -> int:
    """1 if an expression rises with time alone, -1 if it falls, and else 0."""
    node = bare(node)
    if node.type == "cast_expression":
        return _direction(parts(node)[-1], scope, entry)
    if node.type == "binary_expression" and operator(node) in ("+", "-", "*", "/"):
        left, right = (_direction(side, scope, entry) for side in parts(node))
        return left or (-right if operator(node) in ("-", "/") else right)
    if node.type == "identifier" and (declaration := local_declaration(node)):
        first = initial_value(declaration) if declaration.type == "variable_declarator" else None
        return _direction(first, scope, entry) if first and first.end_byte <= node.start_byte else 0
    if node.type == "member_access_expression" and simple_name(node) in CLOCKS:
        return 1
    if node.type in ("prefix_unary_expression", "postfix_unary_expression") and operator(node) in ("++", "--"):
        node = parts(node)[-1]
    if text(node) == "StepCount":
        return 1
    changes = scope.source.changes.get(simple_name(node), ())
    if any(map(_restarts, changes)):
        return 0
    # A method that a step reaches with no other condition runs on every step too.
    own_method = _method_of(node) if TICKING.fullmatch(entry) else ""
    return next(filter(None, (_tick(change, own_method) for change in changes)), 0)


def _restarts(change: Node) -> bool:
    """Whether an assignment restarts a timer within an episode, as when a car leaves its spot.

    Such a timer measures something that the agent does.
    """
    if operator(change) != "=":
        return False
    if "Exit" in _method_of(change):
        return True
    branch = next((outer for outer in above(change) if outer.type == "if_statement"), None)
    if not branch or _method_of(change) in ("OnEpisodeBegin", "Start", "Awake", "Initialize"):
        return False
    arm = next((arm for arm in parts(branch) if contains(arm, change)), branch)
    # An arm that calls something may end the episode.
    return not any(below(arm, "invocation_expression"))


def _tick(change: Node, own_method: str) -> int:
    """1 if a change counts up on every step, -1 if down, and else 0. It may stand under a flag, such as `isRunning`."""
    branches = [part(outer, "condition") or outer for outer in above(change) if outer.type in BRANCHES]
    tests = [test for test in branches if test.type in BRANCHES or not contains(test, change)]
    if not all(map(_is_flag, tests)):
        return 0
    method = _method_of(change)
    amount = part(change, "right")
    is_by_time = simple_name(amount) in ("deltaTime", "fixedDeltaTime") and "Stay" not in method
    is_by_step = (bool(TICKING.fullmatch(method)) or method == own_method) and (not amount or text(amount) == "1")
    # A count under a flag may be one of events, such as coins.
    if not is_by_time and (tests or not is_by_step):
        return 0
    return {"++": 1, "+=": 1, "--": -1, "-=": -1}.get(operator(change), 0)


def _is_flag(condition: Node) -> bool:
    """Whether a condition is a field or its negation. A local flag holds something that was just found out."""
    flag = parts(condition)[-1] if operator(condition) == "!" else condition
    return flag.type == "identifier" and not local_declaration(flag)


def _method_of(node: Node) -> str:
    return text(part(next((outer for outer in above(node) if outer.type == "method_declaration"), None), "name"))

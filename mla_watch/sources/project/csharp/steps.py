"""What a method does, through the methods that it calls, with the conditions under which each thing happens."""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

from tree_sitter import Node

from .scope import Scope
from .syntax import FUNCTIONS, above, below, changed_by, part, parts, text
from .types import enter

MOST_STEPS, MOST_CALLS_DEEP = 2000, 5


@dataclass(frozen=True)
class Guard:
    condition: Node
    arm: Node
    scope: Scope = field(compare=False)


@dataclass(frozen=True)
class Step:
    """A call or an assignment that a frame may reach."""

    node: Node
    scope: Scope
    guards: tuple[Guard, ...]
    # A call of a method whose body is not known.
    is_opaque: bool = False
    # The calls that led to it, the outermost first.
    callers: tuple["Step", ...] = ()

    def comes_with(self, other: "Step") -> bool:
        """Whether it runs in the frames in which the other does. A second test of the same condition counts."""
        tests = [each.condition for each in other.guards]
        return all(
            guard in other.guards
            or (guard.condition not in tests and any(text(each) in text(guard.condition) for each in tests))
            for guard in self.guards
        )


def steps_of(body: Node, scope: Scope) -> list[Step]:
    """In the order of the text. Empty if they are too many to follow."""
    steps = list(itertools.islice(_steps_from(body, scope, ()), MOST_STEPS))
    return steps if len(steps) < MOST_STEPS else []


def _steps_from(body: Node, scope: Scope, guards: tuple[Guard, ...], callers: tuple[Step, ...] = ()) -> Iterator[Step]:
    for node in below(body, skip=FUNCTIONS):
        is_call = node.type == "invocation_expression"
        if is_call or changed_by(node):
            own = (*guards, *(Guard(condition, arm, scope) for condition, arm in _guards(node, body)))
            entered = enter(node, scope) if is_call and scope.depth < MOST_CALLS_DEEP else None
            yield (step := Step(node, scope, own, is_call and not entered, callers))
            yield from _steps_from(*entered, own, (*callers, step)) if entered else ()


def _guards(node: Node, body: Node) -> Iterator[tuple[Node, Node]]:
    inner = node
    for outer in (*above(node, body), body):
        condition = part(outer, "condition") or (part(outer, "value") if outer.type == "switch_statement" else None)
        if condition and condition != inner:
            yield condition, inner
        yield from ((each, outer) for end, each in _early_exits(outer) if end <= inner.start_byte)
        inner = outer


@functools.lru_cache(maxsize=4096)
def _early_exits(node: Node) -> list[tuple[int, Node]]:
    """The conditions of a block's tests that may leave it, each with the end of its statement."""
    tests = parts(node, "if_statement") if node.type == "block" else []
    leaving = (each for each in tests if any(below(each, "return_statement", "continue_statement")))
    conditions = ((each.end_byte, part(one, "condition")) for each in leaving for one in below(each, "if_statement"))
    return [(end, condition) for end, condition in conditions if condition]

"""What to call a line that gives a reward or ends an episode."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from tree_sitter import Node

from mla_watch.model.project.facts import CALLBACK, RewardLine
from mla_watch.sources.project.csharp.steps import Guard, Step, around
from mla_watch.sources.project.csharp.syntax import (
    above,
    arguments,
    below,
    called,
    operator,
    part,
    parts,
    text,
)
from mla_watch.sources.project.csharp.tags import tags_in
from mla_watch.sources.project.csharp.values import value_of

from .amounts import stated_amount
from .requirements import CUT

TESTS_TYPE = ("TryGetComponent", "GetComponent")


def tag_name(step: Step) -> str:
    """The tag or component that a step's nearest condition asks for. Empty if none does."""
    return _nearest_asked_for(step)[0]


def has_tag_first(step: Step) -> bool:
    """Whether that tag stands before the `==`. Earlier releases named such a line after its method."""
    guard = _nearest_asked_for(step)[1]
    tags = list(tags_in(guard.condition, guard.scope)) if guard else []
    return bool(tags) and all(tag == part(tag.parent, "left") for tag in tags)


def method_name(step: Step, entry: str) -> str:
    """The method in which a reward's amount is stated, or an episode is ended."""
    amount = stated_amount(arguments(step.node)[0], step.scope)[0] if arguments(step.node) else step.node
    method = next((outer for outer in above(amount) if outer.type == "method_declaration"), None)
    return text(part(method, "name")) or entry


def with_endings_named(lines: Sequence[RewardLine]) -> list[RewardLine]:
    """Names an ending by its line where its method says nothing: that is Unity's, or has other endings too."""
    conditions = defaultdict(set)
    for line in lines:
        if line.ends_episode:
            conditions[line.name].add((line.location, line.condition))

    def is_untelling(line: RewardLine) -> bool:
        if not line.ends_episode or line.name != line.method:
            return False
        has_others = any(place != line.location and test != line.condition for place, test in conditions[line.name])
        return bool(CALLBACK.fullmatch(line.name)) or (has_others and bool(line.condition))

    # Lines under one condition are one ending, such as a time-out of two teams. A win and a loss stay apart.
    first_lines: dict[object, int] = {}
    named = []
    for line in lines:
        if is_untelling(line):
            is_whole = line.condition and not line.condition.endswith(CUT)
            is_penalty = (line.value or 0) < 0
            ending = (line.location.path, line.method, line.condition, is_penalty) if is_whole else line.location
            line = replace(line, name=f"line {first_lines.setdefault(ending, line.location.line)}")
        named.append(line)
    return named


def _nearest_asked_for(step: Step) -> tuple[str, Guard | None]:
    for guard in sorted(step.guards, key=lambda guard: (guard.scope.depth, guard.condition.start_byte), reverse=True):
        name = _asked_for(guard, step)
        if name:
            return name, guard
    return "", None


def _asked_for(guard: Guard, step: Step) -> str:
    """The tags or components that must have been met for the step to run."""
    scope = guard.scope
    branch = guard.condition.parent
    if branch and branch.type == "switch_statement":
        section = next((outer for outer in around(step) if outer.parent == guard.arm), None)
        cases = [parts(case)[0] for case in parts(section, "constant_pattern")]
        named = (value_of(case, scope) for case in cases if case in tags_in(branch, scope))
        return str(next(named, None) or "")
    # In an `else`, or after a test that returns, the condition does not hold. So only what it denies was met.
    denied = guard.arm != part(branch, "consequence")
    values = [value_of(tag, scope) for tag in tags_in(guard.condition, scope) if _is_denied(tag, branch) == denied]
    tags = [value for value in values if isinstance(value, str)]
    types = []
    for call in below(guard.condition, "invocation_expression"):
        if called(call) in TESTS_TYPE and _is_denied(call, branch) == denied:
            typed = below(call, "type_argument_list", "declaration_expression")
            types += [text(parts(node)[0]) for node in typed if parts(node)]
    return " or ".join(dict.fromkeys(tags or [name for name in types if name != "var"]))


def _is_denied(test: Node, branch: Node | None) -> bool:
    """Whether a test is negated within the condition of a branch.

    Only what stands around the test counts: `hit != null && hit.CompareTag("Goal")` denies no tag.
    """
    return sum(map(_denies, above(test, branch))) % 2 == 1


def _denies(node: Node) -> bool:
    """Whether an expression negates what is in it, as `!`, `== null` and `is false` do."""
    if node.type == "binary_expression" and operator(node) in ("==", "!="):
        return (operator(node) == "==") == any(text(side) in ("null", "false") for side in parts(node))
    is_not = node.type == "prefix_unary_expression" and operator(node) == "!"
    return is_not or text(part(node, "pattern")) in ("null", "false")

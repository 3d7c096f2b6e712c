"""When a line runs, in plain words that finish "when ...". Only where the source settles all of it."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from mla_watch.sources.project.csharp.labels import label
from mla_watch.sources.project.csharp.scope import Scope, local_declaration
from mla_watch.sources.project.csharp.steps import Step
from mla_watch.sources.project.csharp.syntax import above, bare, below, called, operator, part, parts, receiver, text
from mla_watch.sources.project.csharp.tags import tags_in
from mla_watch.sources.project.csharp.values import value_of

from .requirements import Requirement

CONTACT = re.compile(r"On(?:Trigger|Collision)(Enter|Stay|Exit)(?:2D)?")
# What follows the callback's parameter where the tag is that of the object that was touched.
TOUCHED = r"(\.(gameObject|collider|transform))*(\.tag)?"


def occasion_of(step: Step, entry: str, requirements: Sequence[Requirement]) -> str:
    """Such as "it touches a Spot", for an agent's own contact that tests at most a tag or a component. Else empty."""
    contact = CONTACT.fullmatch(entry)
    first = (*step.callers, step)[0]
    if not contact or first.scope.code.lineage(first.scope.runner).root != "Agent":
        return ""
    method = next(outer for outer in above(first.node) if outer.type == "method_declaration")
    touched = "".join(text(part(parameter, "name")) for parameter in parts(part(method, "parameters"), "parameter"))
    tags: list[str] = []
    for requirement in requirements:
        tested = _tags_tested(requirement.condition, requirement, touched)
        is_met = requirement.holds != (operator(requirement.condition) == "!=")
        if tested and is_met and not tags:
            tags = tested
        elif (not tested or is_met) and not _is_latch(requirement):
            return ""
    if not tags and not all(map(_is_latch, requirements)):
        return ""
    verb = "stops touching" if contact[1] == "Exit" else "touches"
    return f"it {verb} {_object_with(tags)}"


def _is_latch(requirement: Requirement) -> bool:
    """Whether a requirement is like `if (isOver) return;`, which only keeps an episode from ending twice."""
    condition = requirement.condition
    is_field = condition.type == "identifier" and not local_declaration(condition)
    branch = next((outer for outer in above(condition) if outer.type == "if_statement"), None)
    only_returns = text(part(branch, "consequence")).strip("{} \t\r\n") == "return;"
    return is_field and not requirement.holds and only_returns


def _tags_tested(condition: Node, requirement: Requirement, touched: str) -> list[str]:
    """The tags of which the touched object must have one. Empty if the condition tests anything else."""
    condition = bare(condition)
    scope = requirement.scope
    if requirement.section:
        tested = condition
        tags = [parts(case)[0] for case in parts(requirement.section, "constant_pattern")]
        if text(requirement.section.prev_named_sibling).endswith(":"):
            return []
    elif operator(condition) == "||":
        sides = [_tags_tested(side, requirement, touched) for side in parts(condition)]
        return sides[0] + sides[1] if all(sides) and "!=" not in text(condition) else []
    elif called(condition) == "TryGetComponent":
        owner = receiver(part(condition, "function"))
        typed = below(condition, "type_argument_list", "declaration_expression")
        types = [text(parts(node)[0]) for node in typed if text(parts(node)[0]) != "var"]
        return types[:1] if owner and _is_touched(owner, touched, scope) else []
    elif called(condition) == "CompareTag" or operator(condition) in ("==", "!="):
        tags = list(tags_in(condition, scope))
        others = [side for side in parts(condition) if side not in tags]
        tested = receiver(part(condition, "function")) or next(iter(others), condition)
    else:
        return []
    if not _is_touched(tested, touched, scope):
        return []
    values = [value_of(tag, scope) for tag in tags]
    return [str(value) for value in values] if all(value and isinstance(value, str) for value in values) else []


def _is_touched(node: Node, parameter: str, scope: Scope) -> bool:
    return bool(re.fullmatch(re.escape(parameter) + TOUCHED, label(node, scope)))


def _object_with(tags: Sequence[str]) -> str:
    """Such as "a Spot". A tag that may be a plural takes no article."""
    if not tags:
        return "anything"
    if len(tags) > 1:
        return f"{', '.join(tags[:-1])} or {tags[-1]}"
    if tags[0].endswith("s"):
        return tags[0]
    return f"an {tags[0]}" if tags[0][0].lower() in "aeio" else f"a {tags[0]}"

"""The tags that a class looks for."""

import re
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from mla_watch.model.project.facts import TagUse

from .code import Member
from .scope import Scope
from .syntax import arguments, below, called, operator, part, parts, simple_name, text
from .types import resolve
from .values import value_of

TAKES_TAG = ("CompareTag", "FindWithTag", "FindGameObjectWithTag", "FindGameObjectsWithTag")
# Unity calls these by name.
MESSAGE = re.compile(r"On[A-Z]\w*|Awake|Start|(Fixed|Late)?Update")


def read_tags(scope: Scope) -> tuple[TagUse, ...]:
    """Each tag that a script compares with or searches for, and where, in the methods that may run."""
    found = []
    for method in live_methods(scope):
        inside = scope.inside(method)
        for node in tags_in(method.node, inside):
            tag = value_of(node, inside)
            if isinstance(tag, str) and tag:
                found.append(TagUse(tag, inside.location(node)))
    return tuple(found)


def live_methods(scope: Scope) -> Iterator[Member]:
    """The methods of a script and its bases that Unity, the package or any script may call."""
    sources = scope.code.sources_of(scope.runner)
    words = [word for source in sources for word in below(source.root, "identifier", "string_literal_content")]
    mentions = Counter(map(text, words))
    for owner in scope.code.lineage(scope.runner).classes:
        for name, members in owner.members.items():
            is_called = MESSAGE.fullmatch(name) or mentions[name] > len(members)
            for method in (member for member in members if member.is_method):
                marks = method.modifiers
                if is_called or "override" in marks or ("public" in marks and len(scope.code.matching(name)) > 1):
                    yield method


def tags_in(method: Node, scope: Scope) -> Iterator[Node]:
    """The expressions that are compared with a tag, or searched for as one."""
    for node in below(method, "invocation_expression", "binary_expression", "switch_statement"):
        if node.type == "invocation_expression":
            if called(node) in TAKES_TAG:
                yield from arguments(node)
        elif node.type == "switch_statement":
            cases = [case for section in parts(part(node, "body")) for case in parts(section, "constant_pattern")]
            if cases and _is_tag(part(node, "value"), scope):
                yield from (parts(case)[0] for case in cases)
        elif operator(node) in ("==", "!="):
            left, right = part(node, "left"), part(node, "right")
            if right and _is_tag(left, scope):
                yield right
            elif left and _is_tag(right, scope):
                yield left


def _is_tag(node: Node | None, scope: Scope) -> bool:
    """Whether an expression is an object's `.tag`, and no field of the user's that has that name."""
    is_member = node is not None and node.type == "member_access_expression" and simple_name(node) == "tag"
    return is_member and not resolve(node, scope)

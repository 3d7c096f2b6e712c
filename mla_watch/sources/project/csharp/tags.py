"""The tags that a class looks for."""

import re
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
    found = []
    for method in live_methods(scope):
        inside = scope.inside(method)
        for node in tags_in(method.node, inside):
            if isinstance(tag := value_of(node, inside), str) and tag:
                found.append(TagUse(tag, inside.location(node)))
    return tuple(found)


def live_methods(scope: Scope) -> Iterator[Member]:
    """Those that Unity, the package or any script may call."""
    sources = scope.code.sources_of(scope.runner)
    names = [text(each) for source in sources for each in below(source.root, "identifier", "string_literal_content")]
    for owner in scope.code.lineage(scope.runner)[0]:
        for name, members in owner.members.items():
            for each in members:
                is_named = MESSAGE.fullmatch(name) or names.count(name) > len(members) or "override" in each.modifiers
                if each.is_method and (is_named or ("public" in each.modifiers and len(scope.code.matching(name)) > 1)):
                    yield each


def tags_in(method: Node, scope: Scope) -> Iterator[Node]:
    for node in below(method, "invocation_expression", "binary_expression", "switch_statement"):
        if node.type == "invocation_expression":
            yield from arguments(node) if called(node) in TAKES_TAG else ()
        elif node.type == "switch_statement":
            cases = (one for each in parts(part(node, "body")) for one in parts(each, "constant_pattern"))
            yield from (parts(each)[0] for each in cases if _is_tag(part(node, "value"), scope))
        elif operator(node) in ("==", "!=") and _is_tag(part(node, "left"), scope):
            yield from filter(None, [part(node, "right")])


def _is_tag(node: Node | None, scope: Scope) -> bool:
    """An object's tag, and no field of the user's that has that name."""
    is_member = node is not None and node.type == "member_access_expression" and simple_name(node) == "tag"
    return is_member and not resolve(node, scope)

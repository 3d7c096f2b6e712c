"""Expressions as a message shows them: on one line, with a loop's variable and a parameter filled in."""

import re

from tree_sitter import Node

from .scope import Scope, declared_name, local_declaration
from .syntax import bare, below, is_variable, text

# A dot can follow these with no brackets.
PRIMARY = ("identifier", "this", "_access_expression", "invocation_expression", "creation_expression", "_literal")


def label(node: Node, scope: Scope) -> str:
    node = bare(node)
    source, pieces, position = node.text or b"", [], 0
    bound = {declared_name(declaration) for declaration in scope.bindings}
    for each in below(node, "identifier", "comment"):
        if (filled := "" if each.type == "comment" else _filled(each, node, scope, bound)) is not None:
            pieces += [source[position : each.start_byte - node.start_byte].decode(), filled]
            position = each.end_byte - node.start_byte
    joined = "".join([*pieces, source[position:].decode()])
    return re.sub(r"\s+", " ", re.sub(r"\s*\n\s*(?=[.)])|(?<=\()\s*\n\s*", "", joined)).replace("this.", "")


def _filled(name: Node, whole: Node, scope: Scope, bound: set[str]) -> str | None:
    declaration = local_declaration(name) if text(name) in bound and is_variable(name) else None
    if not (binding := declaration and scope.bindings.get(declaration)):
        return None
    return (label if name == whole else primary)(*binding.argument) if binding.argument else binding.label


def primary(node: Node, scope: Scope) -> str:
    """In brackets, if a dot after it would need them."""
    node = bare(node)
    if node.type == "identifier" and (declaration := local_declaration(node)) in scope.bindings:
        binding = scope.bindings[declaration]  # type: ignore[index]
        return primary(*binding.argument) if binding.argument else binding.label
    return label(node, scope) if node.type.endswith(PRIMARY) else f"({label(node, scope)})"

"""Expressions as a message shows them: on one line, with a loop's variable and a parameter filled in."""

import re

from tree_sitter import Node

from .scope import Binding, Scope, declared_name, local_declaration
from .syntax import bare, below, is_variable, text

# A dot can follow these with no brackets.
PRIMARY = ("identifier", "this", "_access_expression", "invocation_expression", "creation_expression", "_literal")
# Before a dot or a closing bracket, and after an opening one.
NEEDLESS_BREAK = re.compile(r"\s*\n\s*(?=[.)])|(?<=\()\s*\n\s*")


def label(node: Node, scope: Scope) -> str:
    """The expression's text, without its comments."""
    node = bare(node)
    source = node.text or b""
    bound = {declared_name(declaration) for declaration in scope.bindings}
    pieces = []
    position = 0
    for word in below(node, "identifier", "comment"):
        filled = "" if word.type == "comment" else _filled(word, node, scope, bound)
        if filled is not None:
            pieces += [source[position : word.start_byte - node.start_byte].decode(), filled]
            position = word.end_byte - node.start_byte
    joined = "".join([*pieces, source[position:].decode()])
    return re.sub(r"\s+", " ", NEEDLESS_BREAK.sub("", joined)).replace("this.", "")


def _filled(name: Node, whole: Node, scope: Scope, bound: set[str]) -> str | None:
    """The text to show in place of a loop's variable or a parameter. None for any other name."""
    binding = _binding_of(name, scope) if text(name) in bound and is_variable(name) else None
    if not binding:
        return None
    if not binding.argument:
        return binding.label
    if name == whole:
        return label(*binding.argument)
    return primary(*binding.argument)


def primary(node: Node, scope: Scope) -> str:
    """An expression's label, in brackets if a dot after it would need them."""
    node = bare(node)
    binding = _binding_of(node, scope) if node.type == "identifier" else None
    if binding:
        if binding.argument:
            return primary(*binding.argument)
        return binding.label
    if node.type.endswith(PRIMARY):
        return label(node, scope)
    return f"({label(node, scope)})"


def _binding_of(name: Node, scope: Scope) -> Binding | None:
    """What a loop's variable or a parameter stands for in this scope. None for any other name."""
    declaration = local_declaration(name)
    if not declaration:
        return None
    return scope.bindings.get(declaration)

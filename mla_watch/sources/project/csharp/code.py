"""The classes of a project. A script is parsed only when one of its classes is asked for."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from mla_watch.model.location import Location
from mla_watch.model.project.facts import NOT_PARSED
from mla_watch.sources.project.files import MOST_SCRIPT_BYTES, ProjectFiles, script_text

from .syntax import above, below, changes, modifiers, parse, part, parts, simple_name, text

TYPES = tuple(f"{kind}_declaration" for kind in ("class", "struct", "enum", "interface", "record"))
MEMBERS = ("method_declaration", "constructor_declaration", "field_declaration", "property_declaration")
DECLARED = re.compile(
    rb"(?:class|struct|enum|interface|record)\s+([\w\x80-\xff]+)(?=(?:\s*<[^>{]*>)?\s*(?::([^{;]*))?)"
)
NAME = re.compile(rb"[\w\x80-\xff]+")
# Some projects keep a copy of the package among their own scripts.
PACKAGE = re.compile(
    rb"namespace\s+(?:Unity\.)?MLAgents(?:\.(?:Sensors|Actuators|Policies|Inference|Editor|Tests)\S*)?\s"
)


@dataclass(eq=False)
class Source:
    path: str
    root: Node

    def location(self, node: Node) -> Location:
        return Location(self.path, node.start_point.row + 1)

    @functools.cached_property
    def changes(self) -> dict[str, list[Node]]:
        """By the name of what they change."""
        found = defaultdict(list)
        for name, node in changes(self.root):
            found[name].append(node)
        return dict(found)

    @functools.cached_property
    def usings(self) -> set[str]:
        return {text(parts(each)[-1]) for each in below(self.root, "using_directive", skip=TYPES) if parts(each)}


@dataclass(frozen=True)
class Member:
    """`node` is a method, a property, an enum's member, or the declarator of a field."""

    owner: "Class"
    source: Source
    node: Node

    @property
    def declaration(self) -> Node:
        is_field = self.node.type == "variable_declarator"
        return next(each for each in above(self.node) if each.type == "field_declaration") if is_field else self.node

    @property
    def is_method(self) -> bool:
        return self.node.type in ("method_declaration", "local_function_statement")

    @property
    def modifiers(self) -> set[str]:
        return modifiers(self.declaration)


@dataclass(eq=False)
class Class:
    """Any type of the user's. A partial class has several declarations."""

    name: str
    # Its namespace, and the classes that it is nested in.
    outer: str
    declarations: list[tuple[Source, Node]] = field(default_factory=list)

    @property
    def location(self) -> Location:
        source, node = self.declarations[0]
        return source.location(part(node, "name") or node)

    @property
    def is_enum(self) -> bool:
        return self.declarations[0][1].type == "enum_declaration"

    @property
    def is_abstract(self) -> bool:
        return any("abstract" in modifiers(node) for _, node in self.declarations)

    @functools.cached_property
    def members(self) -> dict[str, list[Member]]:
        found = defaultdict(list)
        for source, declaration in self.declarations:
            for node in parts(part(declaration, "body")):
                named = [node] if node.type in ("method_declaration", "property_declaration") or self.is_enum else []
                if node.type == "field_declaration":
                    named = [one for each in parts(node, "variable_declaration") for one in parts(each)[1:]]
                for each in named:
                    found[text(part(each, "name"))].append(Member(self, source, each))
        return dict(found)


class Lineage(NamedTuple):
    """A class and what it derives from."""

    # The class itself, and then its bases among the user's.
    classes: list[Class]
    # The name of the base that those end in, such as `Agent`. Empty if there is none.
    root: str


class Code:
    def __init__(self, files: ProjectFiles) -> None:
        self.files = files
        self._texts: dict[str, bytes] = {}
        self._declared_in: dict[str, list[str]] = defaultdict(list)
        self._derived_from: dict[str, set[str]] = defaultdict(set)
        for path in files.ending_in(".cs"):
            # Without its zero bytes, a script in UTF-16 can be searched like any other.
            data = files.read(path, MOST_SCRIPT_BYTES).replace(b"\0", b"")
            if "/Editor/" in path or PACKAGE.search(data):
                continue
            self._texts[path] = data
            for name, bases in DECLARED.findall(data):
                self._declared_in[name.decode(errors="replace")].append(path)
                for base in NAME.findall(bases):
                    self._derived_from[base.decode(errors="replace")].add(name.decode(errors="replace"))
        self.source = functools.cache(self._source)
        self.named = functools.cache(self._named)
        self.lineage = functools.cache(self._lineage)
        self.matching = functools.cache(self._matching)

    def _matching(self, word: str, pattern: str = "") -> list[str]:
        """The scripts that have the word, and the pattern if there is one. Comments count."""
        plain, compiled = word.encode(), re.compile(pattern.encode())
        return [path for path, data in self._texts.items() if plain in data and compiled.search(data)]

    def _source(self, path: str) -> Source:
        source = Source(path, parse(script_text(self.files.read(path, MOST_SCRIPT_BYTES))))
        if source.root.has_error:
            self.files.give_up(path, NOT_PARSED)
        return source

    def _named(self, name: str) -> list[Class]:
        found: dict[tuple[str, str], Class] = {}
        for source in map(self.source, dict.fromkeys(self._declared_in.get(name, ()))):
            for node in below(source.root, *TYPES, skip=MEMBERS):
                if text(part(node, "name")) == name:
                    key = (outer := outer_of(node), "" if "partial" in modifiers(node) else source.path)
                    found.setdefault(key, Class(name, outer)).declarations.append((source, node))
        return list(found.values())

    def classes_in(self, path: str) -> list[Class]:
        source = self.source(path)
        names = dict.fromkeys(text(part(node, "name")) for node in below(source.root, *TYPES, skip=MEMBERS))
        return [each for name in names for each in self.named(name) if source in dict(each.declarations)]

    def find(self, name: Node, source: Source) -> Class | None:
        """The user's class that a name means where it stands. None if there is none, or more than one."""
        here, qualifier = f"{outer_of(name)}.", text(part(name, "qualifier") or part(name, "expression"))
        found = self.named(simple_name(name))
        if qualifier:
            choices = [[each for each in found if f".{each.outer}".endswith(f".{qualifier}")]]
        else:
            around = [each for each in found if not each.outer or here.startswith(f"{each.outer}.")]
            deepest = max((len(each.outer) for each in around), default=0)
            nearest = [each for each in around if len(each.outer) == deepest]
            in_file = [each for each in nearest if source in dict(each.declarations)]
            choices = [in_file, nearest, [each for each in found if each.outer in source.usings]]
        first = next(filter(None, choices), [])
        return first[0] if len(first) == 1 else None

    def _lineage(self, first: Class) -> Lineage:
        """The class and its bases among the user's, and the name of the base that they end in."""
        line = [first]
        while True:
            listed = (
                (source, parts(each)) for source, node in line[-1].declarations for each in parts(node, "base_list")
            )
            bases = [(self.find(names[0], source), names[0]) for source, names in listed if names]
            own = next((base for base, _ in bases if base and base not in line and not _is_interface(base)), None)
            if not own:
                others = [simple_name(name) for base, name in bases if not base]
                # A partial class may list interfaces alone in one of its parts.
                return Lineage(line, min(others, key=lambda name: bool(re.match("I[A-Z]", name)), default=""))
            line.append(own)

    def derived_from(self, base: Class | str) -> Iterator[Class]:
        """Every class that has this one among its bases. A name stands for a class that is not the user's."""
        waiting, seen = [base if isinstance(base, str) else base.name], set[str]()
        while waiting:
            for name in sorted(self._derived_from.get(waiting.pop(), set()) - seen):
                seen.add(name)
                for each in self.named(name):
                    line, root = self.lineage(each)
                    if base in (root, *line[1:]):
                        waiting.append(name)
                        yield each

    def members(self, owner: Class, name: str) -> list[Member]:
        """Its own first, then those that it inherits."""
        return [member for each in self.lineage(owner)[0] for member in each.members.get(name, ())]

    def sources_of(self, owner: Class) -> list[Source]:
        return list(dict.fromkeys(source for each in self.lineage(owner)[0] for source, _ in each.declarations))


def outer_of(node: Node) -> str:
    holders = (each for each in above(node) if each.type in TYPES or each.type.endswith("namespace_declaration"))
    return ".".join(reversed([text(part(each, "name")) for each in holders]))


def _is_interface(base: Class) -> bool:
    return base.declarations[0][1].type == "interface_declaration"

"""Reads a YAML file within limits, and remembers the line of every key."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from mla_watch.model.config.position import KeyPath, Position
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.location import Location
from mla_watch.system.files import decode, local_encoding

MAX_BYTES = 512 * 1024
MAX_DEPTH = 50
MAX_VALUES = 100_000
CONFLICT_MARKER = re.compile(r"^(<{7}|>{7}|={7})( .*)?\r?$", re.MULTILINE)
PASTED = re.compile("^```|^[^#\n]*\N{NO-BREAK SPACE}", re.MULTILINE)
FAST_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class YamlError(MlaWatchError):
    """A file that cannot be understood, with the line at fault and what to do about it."""

    def __init__(self, path: Path, line: int, cause: str, fix: str) -> None:
        super().__init__(f"{path}:{line}: {cause} {fix}")
        self.path = path
        self.line = line
        self.cause = cause
        self.fix = fix


@dataclass
class Document:
    """A YAML file: its text and, once it is parsed, its data and the line of each key."""

    path: Path
    text: str
    encoding: str
    data: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)
    # Each is a key, and the line of its earlier, overridden use.
    duplicates: list[tuple[KeyPath, int]] = field(default_factory=list)

    @property
    def is_in_foreign_code_page(self) -> bool:
        """Whether it is neither Unicode nor in the code page that the trainer reads in."""
        return not self.encoding.startswith("utf") and self.encoding != local_encoding()

    def line_of(self, key: KeyPath) -> int:
        """The key's line, or that of its nearest parent that is written down."""
        while key and key not in self.lines:
            key = key[:-1]
        return self.lines.get(key, 1)

    def position_of(self, key: KeyPath) -> Position:
        return Position(key, Location(str(self.path), self.line_of(key)))


class _Lenient(yaml.constructor.SafeConstructor):
    """Reads `python/object` tags as plain data, and never builds the object."""

    def plain(self, suffix: str, node: yaml.Node) -> Any:
        """The plain mapping, list or text under a `!!python` tag."""
        if isinstance(node, yaml.MappingNode):
            mapping = self.construct_mapping(node, deep=True)
            return mapping.get("dictitems", mapping)
        if isinstance(node, yaml.SequenceNode):
            return self.construct_sequence(node, deep=True)
        return node.value


_Lenient.add_multi_constructor("tag:yaml.org,2002:python/", _Lenient.plain)


def read_yaml(path: Path, written_by_trainer: bool = False) -> Document:
    """Reads and parses a YAML file.

    Raises MlaWatchError if the file cannot be opened, and YamlError if it cannot be understood.
    """
    data = _read_bytes(path)
    if written_by_trainer:
        # The trainer escapes all that is not ASCII.
        return parse_yaml(Document(path, data.decode(errors="replace"), "utf-8"), written_by_trainer=True)
    return parse_yaml(Document(path, *decode(data)))


def parse_yaml(document: Document, written_by_trainer: bool = False) -> Document:
    """Fills in the document's data and lines. Raises YamlError if it cannot be understood."""
    # Users' files go through the parser that the trainer uses, which is slower and stricter about tabs.
    loader = FAST_LOADER if written_by_trainer else yaml.SafeLoader
    constructor = _Lenient() if written_by_trainer else yaml.constructor.SafeConstructor()
    try:
        _check_limits(document, loader)
        root = yaml.compose(document.text, loader)
        if root is not None:
            _record_lines(root, (), document)
            document.data = constructor.construct_document(root)
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError) as error:
        # PyYAML lets the plain errors out for values such as an impossible date.
        raise _explain(document, error) from None
    return document


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        reason = "it is a folder" if path.is_dir() else error.strerror
        raise MlaWatchError(f"Cannot read {path}: {reason}. Give the path of a YAML file.") from None
    if len(data) > MAX_BYTES:
        cause = f"The file is larger than {MAX_BYTES // 1024} KB."
        raise YamlError(path, 1, cause, "Check that it is the right file.")
    return data


def _check_limits(document: Document, loader: Any) -> None:
    """Raises YamlError if the file nests too deep or has too many values.

    It counts values as aliases would expand them, before anything is built.
    """
    total = 0
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(document.text, loader):
        if isinstance(event, yaml.AliasEvent):
            total += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            sizes[event.anchor] = MAX_VALUES  # An alias inside its own anchor has no end.
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = total - before
        total += 1
        if total > MAX_VALUES or len(opened) > MAX_DEPTH:
            cause = f"The file nests deeper than {MAX_DEPTH} levels or expands to over {MAX_VALUES:,} values."
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise YamlError(document.path, line, cause, "Simplify it.")


def _record_lines(node: yaml.Node, at: KeyPath, document: Document) -> None:
    """Records the line of every key below this node, and the keys that are written twice."""
    if isinstance(node, yaml.SequenceNode):
        for index, item in enumerate(node.value):
            document.lines[(*at, index)] = item.start_mark.line + 1
            _record_lines(item, (*at, index), document)
    elif isinstance(node, yaml.MappingNode):
        seen: dict[str, int] = {}
        for key, value in node.value:
            name = str(key.value)
            if name in seen and name != "<<":
                document.duplicates.append(((*at, name), seen[name]))
            seen[name] = key.start_mark.line + 1
            document.lines[(*at, name)] = seen[name]
            _record_lines(value, (*at, name), document)


def not_utf8(document: Document) -> YamlError:
    """The error for a file in a foreign code page, at the first line that shows it."""
    lines = enumerate(document.text.split("\n"), start=1)
    first = next((number for number, line in lines if not line.isascii()), 1)
    return YamlError(document.path, first, "The file is not UTF-8 text.", "Save it as UTF-8.")


def _explain(document: Document, error: Exception) -> YamlError:
    """The parser's error in plain words, or the likelier cause that the text shows."""
    path = document.path
    text = document.text
    if document.is_in_foreign_code_page:
        return not_utf8(document)
    if marker := CONFLICT_MARKER.search(text):
        line = text.count("\n", 0, marker.start()) + 1
        fix = "Keep one side, and delete the <<<<<<<, ======= and >>>>>>> lines."
        return YamlError(path, line, "The file has an unfinished merge conflict.", fix)
    if stray := PASTED.search(text):
        line = text.count("\n", 0, stray.end()) + 1
        what = "a Markdown fence" if "`" in stray[0] else "a no-break space, which only looks like a space"
        return YamlError(path, line, f"The line has {what}.", "It came with pasted text. Delete or retype it.")
    if isinstance(error, yaml.reader.ReaderError):
        line = text.count("\n", 0, error.position) + 1
        return YamlError(path, line, "The file holds a control character.", "Delete it.")
    mark = getattr(error, "problem_mark", None)
    line = mark.line + 1 if mark else 1
    complaint = getattr(error, "problem", None) or str(error)
    if r"'\t'" in complaint:
        return YamlError(path, line, "The line has a tab, which YAML forbids.", "Use spaces instead.")
    if "python/" in complaint:
        fix = "An old trainer wrote it into configuration.yaml. Delete the tag, or start from your own config."
        return YamlError(path, line, "The file has a `!!python` tag, which the trainer refuses.", fix)
    if "escape" in complaint:
        fix = "Write the path in single quotes, or with forward slashes."
        return YamlError(path, line, "A backslash inside double quotes starts an escape.", fix)
    fix = "Check the indentation, and the space after each colon, on this line and the one above."
    return YamlError(path, line, f"This is not valid YAML ({complaint}).", fix)

"""One scene or prefab. It is split into its objects, and only those that are asked for are parsed."""

import bisect
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

import yaml

from mla_watch.model.location import Location

HEADER = re.compile(rb"\n--- !u!\d+ &(-?\d+)( stripped)?")
# Any other loader reads hex such as 0300000003000000 as a number, and `No` as false.
LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@dataclass(frozen=True)
class Value:
    text: str
    location: Location


Fields = dict[str, Value]


class Documents:
    def __init__(self, path: str, data: bytes) -> None:
        self.path, self.data = path, data
        self.is_damaged = False
        self.fields = functools.cache(self._fields)

    @functools.cached_property
    def _index(self) -> tuple[list[int], list[int], list[int], dict[int, int]]:
        """Each object's start, first line and id, and its place in those lists."""
        starts: list[int] = []
        lines, ids, line = [], [], 2
        for match in HEADER.finditer(self.data):
            line += self.data.count(b"\n", starts[-1] if starts else 0, match.start())
            starts.append(match.start())
            lines.append(line)
            ids.append(int(match[1]))
        return starts, lines, ids, {each: place for place, each in enumerate(ids)}

    def __contains__(self, object_id: int) -> bool:
        return object_id in self._index[3]

    def id_at(self, position: int) -> int:
        starts, _, ids, _ = self._index
        return ids[bisect.bisect(starts, position) - 1] if ids else 0

    def is_alias(self, object_id: int) -> bool:
        """Whether it only stands for an object of a prefab."""
        starts, _, _, places = self._index
        match = HEADER.match(self.data, starts[places[object_id]])
        return bool(match and match[2])

    def _fields(self, object_id: int) -> Fields:
        """By the paths that overrides use, such as `tags.Array.data[0]`. Empty if the object is damaged."""
        starts, lines, _, places = self._index
        place = places[object_id]
        end = starts[place + 1] if place + 1 < len(starts) else len(self.data)
        body = self.data[starts[place] + 1 : end].partition(b"\n")[2]
        try:
            top = yaml.compose(body.decode(errors="replace"), LOADER)
        except yaml.YAMLError:
            top = None
        if not isinstance(top, yaml.MappingNode) or not top.value:
            self.is_damaged = True
            return {}
        found = _flatten(top.value[0][1], "", top.start_mark.line)
        return {path[1:]: Value(text, Location(self.path, lines[place] + 1 + line)) for path, text, line in found}


def _flatten(node: yaml.Node, path: str, line: int) -> Iterator[tuple[str, str, int]]:
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            yield from _flatten(value, f"{path}.{key.value}", key.start_mark.line)
    elif isinstance(node, yaml.SequenceNode):
        yield f"{path}.Array.size", str(len(node.value)), line
        for index, value in enumerate(node.value):
            yield from _flatten(value, f"{path}.Array.data[{index}]", value.start_mark.line)
    else:
        yield path, node.value, line


def items(fields: Fields, path: str) -> list[str]:
    """The path of each item of a list."""
    size = fields.get(f"{path}.Array.size")
    count = int(size.text) if size and size.text.isdecimal() else 0
    return [f"{path}.Array.data[{index}]" for index in range(min(count, len(fields)))]


def number(fields: Fields, path: str, default: int = 0) -> int:
    value = fields.get(path)
    return int(value.text) if value and re.fullmatch(r"-?\d{1,20}", value.text) else default

"""Where a key is in a YAML file."""

from dataclasses import dataclass

from mla_watch.model.location import Location

# The keys that lead to a value from the top of the file. A number is an index in a list.
KeyPath = tuple[str | int, ...]


@dataclass(frozen=True)
class Position:
    """A key and its line. One that is not written has the line of its nearest parent that is."""

    path: KeyPath
    location: Location

    @property
    def name(self) -> str:
        """The last part of the path. Empty for the file as a whole."""
        return str(self.path[-1]) if self.path else ""

    @property
    def dotted(self) -> str:
        return ".".join(map(str, self.path))

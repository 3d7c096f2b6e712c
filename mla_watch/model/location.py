"""A place in one of the user's files."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Location:
    """A file and a line in it. `line` is 0 in a file that has none, such as a recording."""

    path: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path

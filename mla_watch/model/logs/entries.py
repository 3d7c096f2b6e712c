"""What a log file yields, in the order written."""

from dataclasses import dataclass

# Tag, step, wall time and value. A plain tuple, because there are millions.
Point = tuple[str, int, float, float]


@dataclass(slots=True)
class HistogramSummary:
    """What a histogram says of the single values behind a point."""

    tag: str
    step: int
    wall_time: float
    count: float
    low: float
    high: float
    total: float
    squares: float


@dataclass(slots=True)
class Text:
    """A logged text, such as a trainer's settings."""

    tag: str
    text: str


@dataclass(slots=True)
class Damage:
    """A part of a file that cannot be read. `what` finishes a sentence that starts with the file's name."""

    file: str
    what: str


@dataclass(slots=True)
class FileStart:
    """The entries after this one come from the file of this name."""

    name: str


Entry = Point | HistogramSummary | Text | Damage | FileStart

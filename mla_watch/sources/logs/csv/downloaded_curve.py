"""One curve, as TensorBoard's page saves it. Only the file's name holds the tag, with `_` for each `/`."""

import itertools
import re

from mla_watch.sources.logs.frameworks import all_frameworks, recognise

from .table import Table

WALL_TIME = "wall time"
STEP = "step"
VALUE = "value"
# A browser numbers the second download of a name.
FILE_NAME = re.compile(r".*-tag-(.+?)(?: ?\(\d+\))?\.csv", re.IGNORECASE)
MOST_SLASHES = 8


def is_downloaded_curve(table: Table) -> bool:
    return {WALL_TIME, STEP, VALUE} <= {name.casefold() for name in table.header}


def tag_in_name(file_name: str) -> str | None:
    """The tag of a downloaded curve. None if the file was renamed."""
    match = FILE_NAME.fullmatch(file_name)
    if not match:
        return None
    readings = _readings_of(match[1])
    for tag in readings:
        if any(framework.meaning(tag) for framework in all_frameworks()):
            return tag
    return next(filter(recognise, readings), match[1])


def _readings_of(written: str) -> list[str]:
    """Every tag that this part of a file name could stand for, as any `_` may be a `/`. Fewest slashes first."""
    first, *rest = written.split("_", MOST_SLASHES)
    readings = [
        first + "".join(separator + part for separator, part in zip(separators, rest, strict=True))
        for separators in itertools.product("_/", repeat=len(rest))
    ]
    return sorted(readings, key=lambda tag: tag.count("/"))

"""One curve, as TensorBoard's page saves it. Only the file's name holds the tag, with `_` for each `/`."""

import itertools
import re

from mla_watch.sources.logs.frameworks import all_frameworks, recognise

from .table import Table

STEP = "step"
# A browser numbers the second download of a name.
NAME = re.compile(r".*-tag-(.+?)(?: ?\(\d+\))?\.csv", re.IGNORECASE)
MOST_SLASHES = 8


def is_downloaded_curve(table: Table) -> bool:
    return {"wall time", STEP, "value"} <= {name.casefold() for name in table.header}


def tag_in_name(file: str) -> str | None:
    if not (match := NAME.fullmatch(file)):
        return None
    first, *rest = match[1].split("_", MOST_SLASHES)
    readings = [
        first + "".join(mark + part for mark, part in zip(marks, rest, strict=True))
        for marks in itertools.product("_/", repeat=len(rest))
    ]
    readings.sort(key=lambda tag: tag.count("/"))
    known = (tag for tag in readings if any(framework.meaning(tag) for framework in all_frameworks()))
    return next(itertools.chain(known, filter(recognise, readings)), match[1])

"""A curve in one line of text."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

BLOCKS = "▁▂▃▄▅▆▇█"
ASCII_BLOCKS = "_.-~=+*#"


def sparkline(values: Sequence[float], width: int, has_unicode: bool = True) -> str:
    if not values:
        return ""
    count = min(width, len(values))
    edges = [index * len(values) // count for index in range(count + 1)]
    # Only the shape matters, and scaled down the sums cannot overflow.
    points = [fmean(value / len(values) for value in values[start:end]) for start, end in pairwise(edges)]
    blocks = BLOCKS if has_unicode else ASCII_BLOCKS
    low = min(points) / 2
    high = max(points) / 2
    # A curve that moves by under a hundredth of its size should look level.
    span = max(high - low, 0.01 * max(abs(low), abs(high)), 1e-300)
    return "".join(blocks[round((point / 2 - low) / span * (len(blocks) - 1))] for point in points)

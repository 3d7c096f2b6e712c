"""Reads a ray sensor by its layout: for each ray a flag for each tag, a flag for no hit, and the hit's fraction."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .sample import Array

MOST_TAGS = 32


def describe_rays(values: Array) -> dict[str, Any] | None:
    """The number of rays, of hits, and of hits on each tag.

    None unless every row fits the layout. Users name their sensors, so the name says nothing.
    """
    size = values.shape[1]
    if values.min() < 0 or values.max() > 1:
        return None
    is_flag = ((values == 0) | (values == 1)).all(axis=0)
    # The widest first: flags that are never set also look like several narrow rays.
    for width in range(min(size, MOST_TAGS + 2), 1, -1):
        # There is one ray ahead, and as many on each side.
        if size % width or (size // width) % 2 == 0 or not is_flag.reshape(-1, width)[:, :-1].all():
            continue
        rays = values.reshape(len(values), -1, width)
        missed = rays[:, :, -2] == 1
        fractions = rays[:, :, -1]
        if (rays[:, :, :-1].sum(axis=2) > 1).any() or (fractions[missed] != 1).any():
            continue
        # Zeros, or a one-hot list, would fit too.
        has_distances = not is_flag.reshape(-1, width)[:, -1].all()
        if (has_distances and (missed.any() or rays.shape[1] > 1)) or (missed.all() and rays.shape[1] > 1):
            tagged = rays[:, :, :-2].sum(axis=(0, 1), dtype=float)
            return {"count": rays.shape[1], "hits": int((~missed).sum()), "tagged": [int(count) for count in tagged]}
    return None

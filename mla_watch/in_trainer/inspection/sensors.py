"""What each sensor sends."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from .rays import describe_rays
from .sample import Sample, SensorSpec, Table

if TYPE_CHECKING:
    from .sample import Array

# How Unity names the sensor of `CollectObservations`.
VECTOR = "VectorSensor_size"
# A value that is correlated with its last by less than this, or than chance allows, is drawn anew each time.
NOISE_CORRELATION = 0.1


def describe_sensors(sample: Sample, table: Table) -> list[dict[str, Any]]:
    edges = np.cumsum([0, *sample.widths])
    # Some games reset before they send an episode's last observation, so those show no change within it.
    inside = np.flatnonzero(table.stretch[:-1] == table.stretch[1:])
    return [
        _describe(sensor, table.before[:, start:end], inside)
        for sensor, start, end in zip(sample.sensors, edges, edges[1:])
    ]


def _describe(sensor: SensorSpec, values: Array, inside: Array) -> dict[str, Any]:
    low, high = values.min(axis=0), values.max(axis=0)
    mean, std = values.mean(axis=0, dtype=float), np.where(low == high, 0, values.std(axis=0, dtype=float))
    before, after = values[inside], values[inside + 1]
    if sensor.is_picture:
        figures: list[Any] = [[low[0]], [high[1]], [mean[2:].mean()], [std[2:].max()]]
    else:
        figures = [low, high, mean, std]
    return {
        "name": sensor.name,
        "shape": list(sensor.shape),
        "is_camera": sensor.is_picture,
        **{key: _listed(each) for key, each in zip(("low", "high", "mean", "std"), figures)},
        "changes": bool((low != high).any()),
        "changes_in_episode": bool((before != after).any()),
        "noisy": 0 if sensor.is_picture else _count_noisy(before, after),
        "rays": describe_rays(values) if len(sensor.shape) == 1 and VECTOR not in sensor.name else None,
    }


def _listed(values: Any) -> list[float]:
    """As `rounded` gives them."""
    finite = np.nan_to_num(np.asarray(values, float)).clip(-1e38, 1e38).tolist()
    return [float(f"{each:.4g}") for each in finite]


def _count_noisy(before: Array, after: Array) -> int:
    varying = before.min(axis=0) != before.max(axis=0) if len(before) >= 500 else np.zeros(before.shape[1], bool)
    if not varying.any():
        return 0
    first, second = (each - each.mean(axis=0) for each in (before, after))
    both, firsts, seconds = (np.einsum("ij,ij->j", *pair) for pair in ((first, second), (first,) * 2, (second,) * 2))
    correlation = (both / np.sqrt(firsts * seconds + 1e-30))[varying]
    # A cell of a one-hot position is seldom on twice in a row, and is no noise.
    is_flag = ((before == 0) | (before == 1)).all(axis=0)[varying]
    return int(((abs(correlation) < max(NOISE_CORRELATION, 4 / np.sqrt(len(before)))) & ~is_flag).sum())


def rounded(value: Any) -> float:
    """Finite, for JSON. Plain Python is far quicker than numpy on one number."""
    figure = float(value)
    return 0.0 if math.isnan(figure) else float(f"{max(-1e38, min(1e38, figure)):.4g}")

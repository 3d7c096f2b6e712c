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
LEAST_FOR_NOISE = 500


def describe_sensors(sample: Sample, table: Table) -> list[dict[str, Any]]:
    """The part of a record that tells of each sensor."""
    edges = np.cumsum([0, *sample.widths])
    # Some games reset before they send an episode's last observation, so those show no change within it.
    inside = np.flatnonzero(table.stretch[:-1] == table.stretch[1:])
    return [
        _describe(sensor, table.before[:, start:end], inside)
        for sensor, start, end in zip(sample.sensors, edges, edges[1:])
    ]


def _describe(sensor: SensorSpec, values: Array, inside: Array) -> dict[str, Any]:
    """One sensor's part of a record: the range, mean and spread of its values, their change, noise and rays.

    `inside` has the rows whose next row is of the same stretch.
    """
    low = values.min(axis=0)
    high = values.max(axis=0)
    mean = values.mean(axis=0, dtype=float)
    std = np.where(low == high, 0, values.std(axis=0, dtype=float))
    before = values[inside]
    after = values[inside + 1]
    if sensor.is_picture:
        figures: list[Any] = [[low[0]], [high[1]], [mean[2:].mean()], [std[2:].max()]]
    else:
        figures = [low, high, mean, std]
    return {
        "name": sensor.name,
        "shape": list(sensor.shape),
        "is_camera": sensor.is_picture,
        **{key: _listed(figure) for key, figure in zip(("low", "high", "mean", "std"), figures)},
        "changes": bool((low != high).any()),
        "changes_in_episode": bool((before != after).any()),
        "noisy": 0 if sensor.is_picture else _count_noisy(before, after),
        "rays": describe_rays(values) if len(sensor.shape) == 1 and VECTOR not in sensor.name else None,
    }


def _listed(values: Any) -> list[float]:
    """Each value as `rounded` gives it."""
    finite = np.nan_to_num(np.asarray(values, float)).clip(-1e38, 1e38).tolist()
    return [float(f"{value:.4g}") for value in finite]


def _count_noisy(before: Array, after: Array) -> int:
    """How many of the values have nothing to do with what they were a decision before."""
    if len(before) < LEAST_FOR_NOISE:
        return 0
    varying = before.min(axis=0) != before.max(axis=0)
    if not varying.any():
        return 0
    first = before - before.mean(axis=0)
    second = after - after.mean(axis=0)
    spreads = np.einsum("ij,ij->j", first, first) * np.einsum("ij,ij->j", second, second)
    correlation = (np.einsum("ij,ij->j", first, second) / np.sqrt(spreads + 1e-30))[varying]
    # A cell of a one-hot position is seldom on twice in a row, and is no noise.
    is_flag = ((before == 0) | (before == 1)).all(axis=0)[varying]
    return int(((abs(correlation) < max(NOISE_CORRELATION, 4 / np.sqrt(len(before)))) & ~is_flag).sum())


def rounded(value: Any) -> float:
    """A number rounded to four significant digits and made finite, for JSON.

    Plain Python is far quicker than numpy on one number.
    """
    figure = float(value)
    if math.isnan(figure):
        return 0.0
    return float(f"{max(-1e38, min(1e38, figure)):.4g}")

"""The little linear algebra that the tests of actions and rewards share."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from .sample import Array

FEW_COLUMNS = 32


def standardised(values: Array) -> Array:
    """Each column with a mean of 0 and a spread of 1. Columns that never change are left out."""
    # numpy is far quicker down columns that lie together in memory, where there are few.
    values = np.asfortranarray(values) if values.shape[1] < FEW_COLUMNS else values
    varying = (values != values[0]).any(axis=0)
    values = (values if varying.all() else values[:, varying]).astype(np.float32)
    values -= values.mean(axis=0)
    values /= np.sqrt(np.einsum("ij,ij->j", values, values) / len(values)) + 1e-20
    return np.asarray(values)


def at_most(values: Array, columns: int) -> Array:
    """The values cut down to at most so many columns, by random mixtures where there are more."""
    if values.shape[1] <= columns:
        return values
    return standardised(values @ np.random.default_rng(0).normal(size=(values.shape[1], columns)).astype(np.float32))


def with_random_features(values: Array, count: int) -> Array:
    """A constant, the values, and `count` bends of them, so that a linear fit can follow curves."""
    rng = np.random.default_rng(0)
    width = values.shape[1]
    weights = rng.normal(size=(width, count)) * 1.5 / np.sqrt(max(1, width))
    bent = np.cos(values @ weights.astype(np.float32) + rng.uniform(0, 2 * np.pi, count).astype(np.float32))
    return np.hstack([np.ones((len(values), 1), np.float32), values, bent])


def fit(features: Array, targets: Array, ridge: float) -> Array:
    """The weights of a ridge regression."""
    gram = (features.T @ features).astype(float) + ridge * np.eye(features.shape[1])
    return np.asarray(np.linalg.solve(gram, features.T @ targets), np.float32)


def products(first: Array, second: Array) -> Array:
    """Each column of the first times each column of the second."""
    return np.asarray((first[:, :, None] * second[:, None, :]).reshape(len(first), first.shape[1] * second.shape[1]))

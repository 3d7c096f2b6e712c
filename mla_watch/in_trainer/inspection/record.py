"""One inspection, as the plain data that `model/logs/inspection.py` describes."""

from __future__ import annotations

from typing import Any

import numpy as np

from .actions import describe_actions
from .episodes import Episodes, describe_episodes
from .prediction import predict_reward
from .sample import Sample
from .sensors import describe_sensors

FORMAT = 1
TAG = "Watch/inspection"


def describe(sample: Sample, step: int, is_sampled: bool = False, episodes: Episodes | None = None) -> dict[str, Any]:
    """The inspection record of a sample: its sensors, actions, rewards and endings, as plain data.

    `is_sampled` says that the actions were drawn at random, as in training, which the tests of cause need.
    """
    table = sample.table()
    with np.errstate(all="ignore"):
        return {
            "format": FORMAT,
            "step": step,
            "decisions": sample.decisions,
            "sensors": describe_sensors(sample, table),
            "actions": describe_actions(sample, table, is_sampled),
            **describe_episodes(episodes or Episodes(), table),
            **(predict_reward(sample, table) if is_sampled else {}),
        }

"""Whether the same actions do the same at two time scales, on one behavior."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np

from .game import Behavior, Decision, Seat

if TYPE_CHECKING:
    from ..inspection.sample import Array

# Fewer pairs of like stretches, or fewer rounds of them, show nothing either way.
LEAST_PAIRS, LEAST_ROUNDS = 16, 3
# A difference is this many standard errors, this large, and the same way in this share of the rounds.
STANDARD_ERRORS, LEAST_RATIO, AGREEING = 5.5, 1.25, 0.75
# Larger changes are respawns, and are cut to this quantile.
LARGEST = 0.98
# As a share of the decisions.
MANY_ENDINGS = 0.15


class Speeds:
    def __init__(self, behavior: Behavior) -> None:
        self._behavior = behavior
        self._moves: dict[float, dict[tuple[int, Seat], list[Array]]] = defaultdict(lambda: defaultdict(list))

    def add(self, scale: float, round_: int, decision: Decision) -> None:
        # A last decision is cut short, and has the ending's reward.
        moved = abs(decision.after.numbers - decision.before.numbers) * (not decision.done)
        reward = abs(decision.reward + decision.group_reward) * (not decision.done)
        self._moves[scale][round_, decision.seat].append(np.nan_to_num(np.append(moved, [reward, decision.done])))

    def describe(self, scale: float) -> dict[str, Any]:
        """Against time scale 1. `ratio` is how many times as much something changes at 1."""
        keys = [key for key in self._moves[1] if key in self._moves[scale]]
        rounds = np.array([round_ for round_, _ in keys])
        described: dict[str, Any] = {"decisions": sum(len(self._moves[1][key]) for key in keys), "differs": None}
        if len(keys) < LEAST_PAIRS or len(set(rounds)) < LEAST_ROUNDS:
            return described
        slow, fast = ([np.array(self._moves[each][key]) for key in keys] for each in (1, scale))
        caps = np.array(
            [np.quantile(each[each > 0], LARGEST) if each.any() else 0 for each in np.vstack(slow + fast).T]
        )
        at_1, at_scale = (np.array([np.minimum(each, caps).mean(axis=0) for each in side]) for side in (slow, fast))
        # Bounded, so that no one stretch decides. Where neither moved, there is no difference.
        gaps = (at_1 - at_scale) / (at_1 + at_scale + 1e-3 * (at_1 + at_scale).mean(axis=0) + 1e-12)
        scores = gaps.sum(axis=0) / (np.sqrt(len(keys)) * gaps.std(axis=0) + 1e-3)
        ratios = (at_1.sum(axis=0) + 1e-12) / (at_scale.sum(axis=0) + 1e-12)
        agreeing = np.mean([gaps[rounds == each].sum(axis=0) * scores > 0 for each in set(rounds)], axis=0)
        is_large = np.where(scores > 0, ratios, 1 / ratios) >= LEAST_RATIO
        differing = np.flatnonzero((abs(scores) >= STANDARD_ERRORS) & is_large & (agreeing >= AGREEING))
        described["differs"] = bool(differing.size)
        if differing.size:
            # Endings leave gaps in the rest, so where they are many, only they can be compared. Movement says most.
            *_, reward, endings = range(len(scores))
            is_cut_up = max(at_1[:, endings].mean(), at_scale[:, endings].mean()) > MANY_ENDINGS
            best = max(differing, key=lambda n: (n == endings and is_cut_up, n < reward, abs(scores[n])))
            described.update(ratio=float(ratios[best]), change=self._names()[best])
        return described

    def _names(self) -> list[dict[str, Any]]:
        values = [
            {"sensor": sensor.name, "index": None if len(sensor.shape) > 1 else index}
            for sensor in self._behavior.sensors
            for index in range(sensor.numbers([np.zeros(sensor.shape)]).shape[1])
        ]
        return [*values, {"other": "reward"}, {"other": "endings"}]

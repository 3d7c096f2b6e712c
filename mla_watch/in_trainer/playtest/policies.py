"""The ways of playing. None looks at the game, other than to keep to its masks."""

from __future__ import annotations

import random
from typing import Iterator, Sequence

import numpy as np

from .game import Behavior, Choice, Seat, View

# In decisions. Long holds outlast a cooldown and build up speed, and taps work a button that must be let go.
HOLDS = (1, 2, 6, 10, 14, 20, 28)


class Held:
    """Holds each action at one level for a while, independently of the game and of the other actions."""

    def __init__(self, seed: object) -> None:
        self._seed = seed
        self._chance = random.Random(f"{seed}")
        self._schedules: dict[Seat, list[Iterator[int]]] = {}

    def __call__(self, behavior: Behavior, seat: Seat, view: View) -> Choice:
        if seat not in self._schedules:
            chances = (random.Random(f"{self._seed} {seat} {index}") for index in range(len(behavior.sizes)))
            self._schedules[seat] = [_schedule(size, chance) for size, chance in zip(behavior.sizes, chances)]
        levels = tuple(next(schedule) for schedule in self._schedules[seat])
        discrete = _allowed(levels[behavior.continuous :], view, self._chance)
        return Choice(np.array(levels[: behavior.continuous], float) - 1, np.array(discrete, int), levels)


def _schedule(size: int, chance: random.Random) -> Iterator[int]:
    """One action's level at each decision."""
    while True:
        yield from [chance.randrange(size)] * chance.choice(HOLDS)


class AtRandom:
    """Chooses anew at each decision, as an untrained agent plays."""

    def __init__(self, seed: int) -> None:
        self._chance = random.Random(seed)

    def __call__(self, behavior: Behavior, seat: Seat, view: View) -> Choice:
        continuous = [self._chance.uniform(-1, 1) for _ in range(behavior.continuous)]
        discrete = _allowed([self._chance.randrange(size) for size in behavior.branches], view, self._chance)
        return Choice(np.array(continuous), np.array(discrete, int))


def idle(behavior: Behavior, seat: Seat, view: View) -> Choice:
    """The policy that does nothing: it chooses zeros, which Unity gives an agent before its first decision.

    Where 0 is forbidden, it takes the first choice that is not.
    """
    discrete = [int(mask.argmin()) for mask in view.mask] if view.mask else [0] * len(behavior.branches)
    return Choice(np.zeros(behavior.continuous), np.array(discrete, int))


def _allowed(wanted: Sequence[int], view: View, chance: random.Random) -> list[int]:
    """The wanted choices, with a random one in place of each that is forbidden."""
    choices = list(wanted)
    for branch, mask in enumerate(view.mask or ()):
        if mask[choices[branch]]:
            choices[branch] = chance.choice(np.flatnonzero(~mask).tolist() or [choices[branch]])
    return choices

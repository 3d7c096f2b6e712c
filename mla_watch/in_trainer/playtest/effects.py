"""Whether a held action changes anything.

The levels were drawn without regard to the game. So if an action does nothing, what followed matches its levels no
better than it matches the same levels shifted in time. All shifts together show the best match that chance gives.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple, Sequence

import numpy as np

if TYPE_CHECKING:
    from ..inspection.sample import Array

# The delays at which an effect is looked for, in decisions: at once, soon, and as late as a bullet's flight.
DELAYS = ((0, 1), (1, 4), (3, 12), (10, 30))
# Shifts within this many decisions of the true timing may still show the effect. The others are tried this far apart.
NEAR = 100
STRIDE = 12
# A branch with more choices has them in this many groups.
MOST_LEVELS = 8
LEAST_ROWS = 6 * NEAR
# Signals are taken this many at a time, to bound memory.
BATCH = 64
# An event follows a first use if it does for this share of the agents, and for more than in any of so many shuffles.
MOST_AGENTS = 0.8
SHUFFLES = 1000
# In place of the decision of an event that never came.
NEVER = -9
# An action needs another if, once that has had one level for so many decisions, its effect is under this share.
SETTLED = 10
GONE = 0.2
LEAST_OF_A_PAIR = 40


class Match(NamedTuple):
    """How well what followed matches an action's levels."""

    # The share of shifts that match as well as the true timing does.
    p: float
    # For each signal, in multiples of the best match of any shift: at once or soon, and at any delay.
    prompt: Array
    overall: Array


NO_MATCH = Match(1, np.zeros(0), np.zeros(0))


def softened(signals: Array) -> Array:
    """The signals, bounded so that the jump of a respawn does not drown small moves, and a rare event still counts."""
    signals = np.nan_to_num(signals, posinf=0, neginf=0)
    sizes = abs(signals)
    typical = np.array([np.median(column[column > 0]) if column.any() else 1 for column in sizes.T], np.float32)
    return np.asarray(signals / (sizes + typical), np.float32)


def match(levels: Array, signals: Array, is_start: Array) -> Match:
    """Test whether any signal follows an action's levels more closely than chance allows.

    `signals` has a row for each decision, and a column for each thing that may have changed.

    The agents' decisions stand one after the other, and `is_start` marks the first of each.
    """
    count = len(levels)
    if count < LEAST_ROWS:
        return NO_MATCH
    varying = np.flatnonzero(signals.std(axis=0) > 0)
    if not varying.size:
        return NO_MATCH
    # A length with no factors but 2, 3 and 5 makes the transforms quick.
    size = next(length for length in range(count, 0, -1) if 30**15 % length == 0)
    # The first is the true timing.
    shifts = np.concatenate([[0], np.arange(NEAR, size - NEAR, STRIDE)])
    exposures = _exposures(levels[:size] % MOST_LEVELS, is_start[:size])
    causes = [np.fft.rfft(exposure - exposure.mean()).conj() for exposure in exposures]
    best = np.zeros(len(shifts))
    prompt = np.zeros(signals.shape[1])
    overall = np.zeros(signals.shape[1])
    for columns in np.array_split(varying, math.ceil(len(varying) / BATCH)):
        batch = signals[:size, columns].T
        spectra = np.fft.rfft(batch - batch.mean(axis=1, keepdims=True))
        for cause in causes:
            sums = np.fft.irfft(spectra * cause, size).cumsum(axis=1)
            for start, end in DELAYS:
                # The sums of a whole round are 0, so the last stands for the one before the first.
                found = sums[:, shifts + end - 1] - sums[:, shifts + start - 1]
                scores = abs(found) / (found[:, 1:].std(axis=1, keepdims=True) + 1e-6)
                best = np.maximum(best, scores.max(axis=0))
                overall[columns] = np.maximum(overall[columns], scores[:, 0])
                if start <= 1:
                    prompt[columns] = np.maximum(prompt[columns], scores[:, 0])
    bar = max(best[1:].max(), 1e-6)
    return Match(float((best >= best[0]).mean()), prompt / bar, overall / bar)


def _exposures(levels: Array, is_start: Array) -> list[Array]:
    """The 0-or-1 series to match signals against: where each level is held, and where it begins.

    Of two levels, one holding tells as much as both.
    """
    held = [levels == level for level in np.unique(levels)]
    # Else a level would seem to begin whenever an agent does, and match whatever happens then.
    begun = [is_held & ~np.roll(is_held, 1) & ~is_start for is_held in held]
    if len(held) == 2:
        del held[0]
    return [exposure.astype(np.float32) for exposure in (*held, *begun)]


def follow_first_use(levels: Array, events: Array, is_start: Array) -> Array:
    """1 for each kind of event that first comes to an agent just as it first uses some level, and else 0.

    An action that works once leaves one event for each agent, too few for `match`. By chance, an agent's event would
    fit another agent's first use as well as its own.
    """
    starts = np.flatnonzero(is_start)[1:]
    # For each agent and kind of event, the decision at which it first came.
    firsts = np.array([np.where(own.any(axis=0), own.argmax(axis=0), NEVER) for own in np.split(events, starts)])
    chance = np.random.default_rng(0)
    orders = np.array([chance.permutation(len(firsts)) for _ in range(SHUFFLES)])
    follows = np.zeros(events.shape[1])
    for level in np.unique(levels)[:MOST_LEVELS]:
        first_uses = np.array([is_held.argmax() for is_held in np.split(levels == level, starts)])
        for column in np.flatnonzero((firsts >= 0).mean(axis=0) >= MOST_AGENTS):
            share = _share_that_follows(firsts[:, column], first_uses)
            if share >= MOST_AGENTS and share > _share_that_follows(firsts[:, column], first_uses[orders]).max():
                follows[column] = 1
    return follows


def _share_that_follows(events: Array, uses: Array) -> Any:
    """The share of agents whose event came in the decision of their first use, or the next."""
    return np.isin(events - uses, (0, 1)).mean(axis=-1)


def needed_level(levels: Array, signal: Array, others: Sequence[Array]) -> dict[str, Any] | None:
    """Another action, and a level of it at which this one's effect on the signal is all but gone."""
    for index, other in enumerate(others):
        if other is levels:
            continue
        # What a level brings about, such as speed, takes a while to come and to go.
        is_settled = np.all([other == np.roll(other, back) for back in range(1, SETTLED)], axis=0)
        spreads = {int(level): _spread(levels, signal, is_settled & (other == level)) for level in np.unique(other)}
        if len(spreads) < 2 or None in spreads.values():
            continue
        weakest, second = sorted(spreads, key=lambda level: spreads[level] or 0)[:2]
        if (spreads[weakest] or 0) < GONE * (spreads[second] or 0):
            return {"action": index, "level": weakest}
    return None


def _spread(levels: Array, signal: Array, where: Array) -> float | None:
    """How far the signal's mean differs between the levels, in those rows. None if a level has too few."""
    groups = [signal[where & (levels == level)] for level in np.unique(levels)]
    if min(map(len, groups)) < LEAST_OF_A_PAIR:
        return None
    return float(np.ptp([group.mean() for group in groups]))

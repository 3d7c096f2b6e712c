"""Whether a held action changes anything.

The levels were drawn without regard to the game. So if an action does nothing, what followed matches its levels no
better than it matches the same levels shifted in time. All shifts together show the best match that chance gives.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, Sequence

import numpy as np

if TYPE_CHECKING:
    from ..inspection.sample import Array

# The delays at which an effect is looked for, in decisions: at once, soon, and as late as a bullet's flight.
DELAYS = ((0, 1), (1, 4), (3, 12), (10, 30))
# Shifts within this many decisions of the true timing may still show the effect. The others are tried this far apart.
NEAR, STRIDE = 100, 12
# A branch with more choices has them in this many groups.
MOST_LEVELS = 8
LEAST_ROWS = 6 * NEAR
# Signals are taken this many at a time, to bound memory.
BATCH = 64
# An event follows a first use if it does for this share of the agents, and for more than in any of so many shuffles.
MOST_AGENTS, SHUFFLES = 0.8, 1000
# An action needs another if, once that has had one level for so many decisions, its effect is under this share.
SETTLED, GONE, LEAST_OF_A_PAIR = 10, 0.2, 40


class Match(NamedTuple):
    # The share of shifts that match as well as the true timing does.
    p: float
    # For each signal, in multiples of the best match of any shift: at once or soon, and at any delay.
    prompt: Array
    overall: Array


NO_MATCH = Match(1, np.zeros(0), np.zeros(0))


def softened(signals: Array) -> Array:
    """Bounded, so that the jump of a respawn does not drown small moves, and a rare event still counts."""
    sizes = abs(signals := np.nan_to_num(signals, posinf=0, neginf=0))
    typical = np.array([np.median(each[each > 0]) if each.any() else 1 for each in sizes.T], np.float32)
    return np.asarray(signals / (sizes + typical), np.float32)


def match(levels: Array, signals: Array, is_start: Array) -> Match:
    """`signals` has a row for each decision, and a column for each thing that may have changed.

    The agents' decisions stand one after the other, and `is_start` marks the first of each.
    """
    count = len(levels)
    if count < LEAST_ROWS or not (varying := np.flatnonzero(signals.std(axis=0) > 0)).size:
        return NO_MATCH
    # A length with small factors makes the transforms quick.
    size = next(each for each in range(count, 0, -1) if 30**15 % each == 0)
    shifts = np.concatenate([[0], np.arange(NEAR, size - NEAR, STRIDE)])
    causes = [
        np.fft.rfft(each - each.mean()).conj() for each in _exposures(levels[:size] % MOST_LEVELS, is_start[:size])
    ]
    best = np.zeros(len(shifts))
    prompt, overall = np.zeros((2, signals.shape[1]))
    for columns in np.array_split(varying, -(-len(varying) // BATCH)):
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
                prompt[columns] = np.maximum(prompt[columns], scores[:, 0] * (start <= 1))
    bar = max(best[1:].max(), 1e-6)
    return Match(float((best >= best[0]).mean()), prompt / bar, overall / bar)


def _exposures(levels: Array, is_start: Array) -> list[Array]:
    """For each level, where it is held and where it begins. Of two levels, one holding tells as much as both."""
    held = [levels == each for each in np.unique(levels)]
    # Else a level would seem to begin whenever an agent does, and match whatever happens then.
    begun = [each & ~np.roll(each, 1) & ~is_start for each in held]
    return [each.astype(np.float32) for each in (*held[len(held) == 2 :], *begun)]


def follow_first_use(levels: Array, events: Array, is_start: Array) -> Array:
    """1 for each kind of event that first comes to an agent just as it first uses some level, and else 0.

    An action that works once leaves one event for each agent, too few for `match`. By chance, an agent's event would
    fit another agent's first use as well as its own.
    """
    starts, chance = np.flatnonzero(is_start)[1:], np.random.default_rng(0)
    firsts = np.array([np.where(each.any(axis=0), each.argmax(axis=0), -9) for each in np.split(events, starts)])
    orders = np.array([chance.permutation(len(firsts)) for _ in range(SHUFFLES)])
    follows = np.zeros(events.shape[1])
    for level in np.unique(levels)[:MOST_LEVELS]:
        used = np.array([each.argmax() for each in np.split(levels == level, starts)])
        for column in np.flatnonzero((firsts >= 0).mean(axis=0) >= MOST_AGENTS):
            own, others = (np.isin(firsts[:, column] - each, (0, 1)).mean(axis=-1) for each in (used, used[orders]))
            follows[column] = max(follows[column], own >= MOST_AGENTS and own > others.max())
    return follows


def needed_level(levels: Array, signal: Array, others: Sequence[Array]) -> dict[str, Any] | None:
    """Another action, and a level of it at which this one's effect on the signal is all but gone."""
    for index, other in enumerate(others):
        # What a level brings about, such as speed, takes a while to come and to go.
        is_settled = np.all([other == np.roll(other, back) for back in range(1, SETTLED)], axis=0)
        spreads = {int(each): _spread(levels, signal, is_settled & (other == each)) for each in np.unique(other)}
        if len(spreads) > 1 and None not in spreads.values() and other is not levels:
            (least, level), (second, _), *_ = sorted((spread or 0, each) for each, spread in spreads.items())
            if least < GONE * second:
                return {"action": index, "level": level}
    return None


def _spread(levels: Array, signal: Array, where: Array) -> float | None:
    groups = [signal[where & (levels == each)] for each in np.unique(levels)]
    return float(np.ptp([each.mean() for each in groups])) if min(map(len, groups)) >= LEAST_OF_A_PAIR else None

"""Names the values of a tally after the lines that give them. What no line surely gives keeps its value as its name."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from mla_watch.in_trainer.inspection.ledger import (
    AT_END,
    EACH_STEP,
    MAX_STEP,
    NO_REWARD,
    NOT_TRACED,
    OTHER_PENALTY,
    OTHER_REWARD,
    label_of,
    value_in,
)
from mla_watch.in_trainer.inspection.tally_tags import OWN
from mla_watch.in_trainer.inspection.values import is_chance
from mla_watch.model.location import Location
from mla_watch.model.logs.tally import Tally
from mla_watch.model.project.facts import RewardLine

# Labels have five digits.
SAME = 2e-4
# One reward comes at most this many times in a decision, unless it comes with each step or frame.
MOST_EVENTS, MOST_REPEATS = 3, 40
# A part that the game records itself is one that was also found by value, if they differ by less than this share.
SAME_PART = 0.1

Lines = tuple[RewardLine, ...]


@dataclass(frozen=True)
class Sources:
    """The lines that can reward one agent. With none, all is named by value."""

    lines: Lines = ()
    decision_period: int | None = None


@dataclass(frozen=True)
class Part:
    name: str
    per_episode: float
    # All those that may have given it.
    lines: Lines = ()
    # What it gives each time. None for what is computed.
    value: float | None = None
    ends_episode: bool = False

    @property
    def location(self) -> Location | None:
        return self.lines[0].location if self.lines else None


def name_of(lines: Sequence[RewardLine], otherwise: str) -> str:
    return " or ".join(dict.fromkeys(each.name for each in lines)) or otherwise


def lines_of_ending(label: str, tally: Tally, sources: Sources) -> Lines:
    ending = [each for each in sources.lines if each.ends_episode]
    if label == NO_REWARD:
        # A computed reward, or a small one, may be what looks like none.
        paying = (each.value for each in ending if each.call != "EndEpisode")
        is_alone = all(value and not _is_near(value, 0, tally) for value in paying)
        return _once(each for each in ending if each.call == "EndEpisode" and is_alone)
    if label == MAX_STEP:
        return ()
    if (value := value_in(label)) is None:
        return _once(each for each in ending if each.value is None)
    return _once(line for way in _ways_to_end(value, tally, sources) for line, _ in way[:1])


def parts_of(tally: Tally, sources: Sources) -> list[Part]:
    """The largest first, and what is not traced last. They add up to an episode's reward."""
    found: dict[tuple[object, ...], Part] = {}
    for part in _split(tally, sources):
        key = (part.lines,) if part.lines else (part.name, part.ends_episode)
        found[key] = replace(part, per_episode=part.per_episode + (found[key].per_episode if key in found else 0))
    total = sum(size for label, size in tally.parts.items() if not label.startswith(OWN))
    traced = _with_own(list(found.values()), tally, total)
    rest = total - sum(each.per_episode for each in traced)
    is_rest = abs(rest) > SAME * sum(abs(each.per_episode) for each in traced)
    traced = sorted((each for each in traced if each.per_episode), key=lambda each: -abs(each.per_episode))
    return traced + [Part(NOT_TRACED, rest)] * is_rest


def _split(tally: Tally, sources: Sources) -> Iterator[Part]:
    steps, per_decision = _each_step(tally, sources)
    if steps or EACH_STEP in tally.parts:
        # Under a computed reward the cost of a step does not show. Half of a last decision is lost.
        size = per_decision * (tally.decisions - 0.5) if tally.noise and steps else tally.parts.get(EACH_STEP, 0)
        yield Part(EACH_STEP, size, steps, per_decision)
    for label, size in tally.parts.items():
        if not (value := value_in(label)):
            continue
        at_end = label.endswith(AT_END)
        ways = _ways_to_end(value, tally, sources) if at_end else _ways_on_the_way(value, tally, sources)
        # A line that is part of most steps is missing from the others.
        is_gap = not at_end and any(each.timing != "step" and _is_multiple(-value, each.value) for each in steps)
        if not (sources.lines or at_end) and label_of(-tally.step_reward) in tally.parts:
            is_gap = 0 < -value / tally.step_reward <= 1
        if not ways and is_gap:
            yield Part(EACH_STEP, size, steps, per_decision)
        elif not ways and not any(each.value is None for each in sources.lines):
            yield Part(label.removesuffix(AT_END), size, (), value, at_end)
        # Ways that differ only in their lines are named together. Ways that differ in more settle nothing.
        if len({tuple(amount for _, amount in way) for way in ways}) == 1:
            for terms in zip(*ways, strict=True):
                first, *_ = lines = _once(line for line, _ in terms)
                yield Part(name_of(lines, label), size / value * terms[0][1], lines, first.value, first.ends_episode)


def _each_step(tally: Tally, sources: Sources) -> tuple[Lines, float]:
    """The lines behind the cost of a step, if they add up to it, and that cost for one decision."""
    period, usual = sources.decision_period or 1, tally.step_reward
    always = [each for each in sources.lines if each.timing == "step" and each.value]
    mostly = [
        each for each in sources.lines if each.timing in ("steps", "frames") and each.value and not each.ends_episode
    ]
    for lines in (always, *([*always, each] for each in mostly)):
        for repeats in (period, 1):
            # `SetReward` keeps only the last step's, and actions may be taken only at a decision.
            times = [1 if each.call.startswith("Set") else repeats if each.is_in_action else period for each in lines]
            total = sum((each.value or 0) * count for each, count in zip(lines, times, strict=True))
            is_hidden = lines is always and tally.noise and not usual and sources.decision_period
            if lines and (is_hidden or math.isclose(total, usual, rel_tol=SAME)):
                alike = [each for each in mostly if lines is not always and each.value == lines[-1].value]
                return _once([*lines, *alike]), total
    return (), usual


# The lines that add up to a value, each with how much of it is theirs.
Way = list[tuple[RewardLine, float]]


def _ways_to_end(value: float, tally: Tally, sources: Sources) -> list[Way]:
    lines = [each for each in sources.lines if each.value and each.timing != "step"]
    ending = [each for each in lines if each.ends_episode]
    # Among noise, a computed ending of this sign can look like any constant.
    is_computed = any(each.ends_episode and each.value is None for each in sources.lines)
    if (
        tally.noise
        and is_computed
        and tally.shares.get(OTHER_REWARD if value > 0 else OTHER_PENALTY, 0) > tally.shares.get(label_of(value), 0) / 2
    ):
        return []
    singles = [[(each, each.value or 0)] for each in ending]
    pairs = [[(a, a.value or 0), (b, b.value or 0)] for a in ending for b in lines if a.call.startswith("Add")]
    pairs = [way for way in pairs if way[0][0] != way[1][0] and (not way[1][0].ends_episode or way[0][1] >= way[1][1])]
    # Another script may end the episode that a line has rewarded.
    others = [[(each, each.value or 0)] for each in lines if not each.ends_episode]
    for ways in (singles, pairs, others):
        for is_exact in (True,) if tally.noise and is_computed else (True, False):
            if found := [way for way in ways if _is_near(_total(way), value, None if is_exact else tally)]:
                return found
    return []


def _ways_on_the_way(value: float, tally: Tally, sources: Sources) -> list[Way]:
    lines = [each for each in sources.lines if each.value and each.timing != "step" and not each.ends_episode]
    # A line that can come in every step is as likely as another that gives the same at once.
    often = _repeated((each for each in lines if each.timing != "event"), sources.decision_period or MOST_REPEATS)
    direct = _fitting([[(each, each.value or 0)] for each in lines] + often, value, tally)
    counts = {each: times * tally.episodes for each, times in constants_on_the_way(tally).items()}
    count, decisions = counts.get(value, 0), tally.episodes * tally.decisions
    # Two commoner things may have come in one decision.
    commoner = [each for each in counts if counts[each] > count]
    sums = [
        (counts[a] * counts[b] / decisions, a, b)
        for a, b in itertools.combinations_with_replacement(commoner, 2)
        if abs(a + b - value) <= SAME * abs(value)
    ]
    if not sums:
        # One of a pair may be too rare to have come alone.
        seen = [[(each, each.value or 0)] for each in lines if any(_is_near(each.value or 0, a, None) for a in counts)]
        pairs = [[*a, (b, b.value or 0)] for a in seen for b in lines if a[0][0] != b]
        return direct or _fitting(_repeated((way[0][0] for way in seen), MOST_EVENTS) + pairs, value, tally)
    expected, first, second = max(sums)
    terms = (
        [_ways_on_the_way(each, tally, sources) for each in (first, second)]
        if not direct or is_chance(count, expected)
        else []
    )
    together = [[*a, *b] for a, b in itertools.product(*terms)] if terms else []
    if direct and together and not _lines_in(direct) <= _lines_in(together):
        return []
    return direct or together


def constants_on_the_way(tally: Tally) -> dict[float, float]:
    """Each with how often an episode has it."""
    sizes = ((value_in(label), size) for label, size in tally.parts.items() if not label.endswith(AT_END))
    return {value: size / value for value, size in sizes if value}


def _fitting(ways: list[Way], value: float, tally: Tally) -> list[Way]:
    # `SetReward` also wipes some of the cost of a step.
    adding = replace(tally, step_reward=0)
    return [way for way in ways if _is_near(_total(way), value, tally if way[0][0].call.startswith("Set") else adding)]


def _lines_in(ways: list[Way]) -> set[RewardLine]:
    return {line for way in ways for line, _ in way}


def _repeated(lines: Iterable[RewardLine], most: int) -> list[Way]:
    adding = (each for each in lines if each.call.startswith("Add"))
    return [[(each, times * (each.value or 0))] for each in adding for times in range(2, most + 1)]


def _total(way: Way) -> float:
    return sum(amount for _, amount in way)


def _is_multiple(value: float, of: float | None) -> bool:
    return bool(of and (times := round(value / of)) > 0 and math.isclose(times * of, value, rel_tol=SAME))


def _is_near(first: float, second: float, tally: Tally | None) -> bool:
    slack = abs(tally.step_reward) + tally.noise if tally else 0
    return abs(first - second) <= slack + SAME * abs(second)


def _once(lines: Iterable[RewardLine]) -> Lines:
    by_place = defaultdict(list)
    for each in lines:
        by_place[each.location, each.name].append(each)
    return tuple(alike[0] for alike in by_place.values())


def _with_own(found: list[Part], tally: Tally, total: float) -> list[Part]:
    """A game may record only what it computes, or its constants too, which must not count twice."""
    own = [Part(label.removeprefix(OWN), size) for label, size in tally.parts.items() if label.startswith(OWN) and size]
    new = [one for one in own if not any(_are_alike(one, each) for each in found)]
    scale = sum(abs(each.per_episode) for each in found + own) or 1
    choices = ([*found, *new], [*found, *own], own) if own else (found,)
    # Of those that leave about as little unexplained, the first keeps the most lines.
    return min(choices, key=lambda parts: abs(total - sum(each.per_episode for each in parts)) / scale // SAME_PART)


def _are_alike(first: Part, second: Part) -> bool:
    return math.isclose(first.per_episode, second.per_episode, rel_tol=SAME_PART)

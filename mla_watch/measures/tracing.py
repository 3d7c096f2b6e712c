"""Names the values of a tally after the lines that give them. What no line surely gives keeps its value as its name."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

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

# Values that differ by this share are the same, as labels have five digits.
SAME = 2e-4
# One reward comes at most this many times in a decision.
MOST_EVENTS = 3
# Or this many, if it comes with each step or frame.
MOST_REPEATS = 40
# A part that the game records itself is one that was also found by value, if they differ by less than this share.
SAME_PART = 0.1

Lines = tuple[RewardLine, ...]


@dataclass(frozen=True)
class Sources:
    """The lines that can reward one agent. With none, all is named by value."""

    lines: Lines = ()
    decision_period: int | None = None
    # The agent's Max Step, which is 0 if it has none.
    max_step: int | None = None
    # Whether the trainer takes a group's reward, as only POCA does.
    counts_group_reward: bool = True


@dataclass(frozen=True)
class Part:
    """What one source of reward adds to an episode."""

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


class _Term(NamedTuple):
    """A line, and how much of a value is its own."""

    line: RewardLine
    amount: float


# Terms that add up to a value: one way in which a decision may have earned it.
Way = list[_Term]


def name_of(lines: Sequence[RewardLine], otherwise: str) -> str:
    """One name for lines that cannot be told apart."""
    return " or ".join(dict.fromkeys(line.name for line in lines)) or otherwise


def lines_of_ending(label: str, tally: Tally, sources: Sources) -> Lines:
    """The lines that may have ended the episodes of this label."""
    if label == MAX_STEP:
        return ()
    ending_lines = [line for line in sources.lines if line.ends_episode]
    if label == NO_REWARD:
        # A computed reward, or a small one, may be what looks like none.
        rewards = [line.value for line in ending_lines if line.call != "EndEpisode"]
        if all(reward and not _is_near(reward, 0, _slack(tally)) for reward in rewards):
            return _distinct(line for line in ending_lines if line.call == "EndEpisode")
        return ()
    value = value_in(label)
    if value is None:
        return _distinct(line for line in ending_lines if line.value is None)
    return _distinct(way[0].line for way in _ways_to_end(value, tally, sources))


def parts_of(tally: Tally, sources: Sources) -> list[Part]:
    """The parts that add up to an episode's reward: the largest first, and what is not traced last."""
    by_source: dict[tuple[object, ...], Part] = {}
    for part in _split(tally, sources):
        key = (part.lines,) if part.lines else (part.name, part.ends_episode)
        earlier = by_source[key].per_episode if key in by_source else 0
        by_source[key] = replace(part, per_episode=part.per_episode + earlier)
    total = sum(size for label, size in tally.parts.items() if not label.startswith(OWN))
    traced = _with_own_parts(list(by_source.values()), tally, total)
    parts = sorted((part for part in traced if part.per_episode), key=lambda part: -abs(part.per_episode))
    rest = total - sum(part.per_episode for part in traced)
    if abs(rest) > SAME * sum(abs(part.per_episode) for part in traced):
        parts.append(Part(NOT_TRACED, rest))
    return parts


def constants_on_the_way(tally: Tally) -> dict[float, float]:
    """The constant rewards that come before an episode's end, each with how often an episode has it."""
    times = {}
    for label, size in tally.parts.items():
        value = value_in(label)
        if value and not label.endswith(AT_END):
            times[value] = size / value
    return times


def _split(tally: Tally, sources: Sources) -> Iterator[Part]:
    """Yields the parts of an episode's reward, each traced to its lines where it can be. A source may come twice."""
    step_lines, step_cost = _each_step(tally, sources)
    if step_lines and tally.noise:
        # Under a computed reward the cost of a step does not show. Half of a last decision is lost.
        yield Part(EACH_STEP, step_cost * (tally.decisions - 0.5), lines=step_lines, value=step_cost)
    elif step_lines or EACH_STEP in tally.parts:
        yield Part(EACH_STEP, tally.parts.get(EACH_STEP, 0), lines=step_lines, value=step_cost)

    has_computed_line = any(line.value is None for line in sources.lines)
    for label, size in tally.parts.items():
        value = value_in(label)
        if not value:
            continue
        at_end = label.endswith(AT_END)
        ways = _ways_to_end(value, tally, sources) if at_end else _ways_on_the_way(value, tally, sources)
        if ways:
            yield from _parts_by_line(ways, times=size / value, label=label)
        elif not at_end and _is_missing_step_cost(value, step_lines, tally, sources):
            yield Part(EACH_STEP, size, lines=step_lines, value=step_cost)
        elif not has_computed_line:
            yield Part(label.removesuffix(AT_END), size, value=value, ends_episode=at_end)


def _parts_by_line(ways: list[Way], times: float, label: str) -> Iterator[Part]:
    """Splits a reward value that an episode earns `times` times into a part for each line that adds to it."""
    # Ways that differ only in their lines are named together. Ways that differ in more settle nothing.
    if len({tuple(term.amount for term in way) for way in ways}) != 1:
        return
    for terms in zip(*ways, strict=True):
        lines = _distinct(term.line for term in terms)
        yield Part(
            name=name_of(lines, label),
            per_episode=times * terms[0].amount,
            lines=lines,
            value=lines[0].value,
            ends_episode=lines[0].ends_episode,
        )


def _is_missing_step_cost(value: float, step_lines: Lines, tally: Tally, sources: Sources) -> bool:
    """Whether a value is no reward, but a line that is part of most steps and is missing from this one."""
    if not sources.lines and label_of(-tally.step_reward) in tally.parts:
        return 0 < -value / tally.step_reward <= 1
    return any(line.timing != "step" and _is_multiple(-value, line.value) for line in step_lines)


def _each_step(tally: Tally, sources: Sources) -> tuple[Lines, float]:
    """The lines behind the cost of a step, if they add up to it, and that cost for one decision."""
    period = sources.decision_period or 1
    constants = [line for line in sources.lines if line.value]
    always = [line for line in constants if line.timing == "step"]
    mostly = [line for line in constants if line.timing in ("steps", "frames") and not line.ends_episode]
    if always and tally.noise and not tally.step_reward and sources.decision_period:
        # A computed reward hides the cost, so the source alone says.
        return _distinct(always), _cost_of_decision(always, period, actions=period)

    def fitting_cost(lines: list[RewardLine]) -> float | None:
        """What these lines give in one decision, if that matches the measured cost of a step. Else None."""
        # Actions may be taken in every step, or only at a decision.
        costs = (_cost_of_decision(lines, period, actions) for actions in (period, 1))
        return next((cost for cost in costs if math.isclose(cost, tally.step_reward, rel_tol=SAME)), None)

    cost = fitting_cost(always)
    if always and cost is not None:
        return _distinct(always), cost
    for extra in mostly:
        cost = fitting_cost([*always, extra])
        if cost is not None:
            alike = [line for line in mostly if line.value == extra.value]
            return _distinct([*always, extra, *alike]), cost
    return (), tally.step_reward


def _cost_of_decision(lines: Sequence[RewardLine], period: int, actions: int) -> float:
    """What these lines give in a decision of `period` steps, of which `actions` call `OnActionReceived`."""

    def times(line: RewardLine) -> int:
        """How many times this line's reward counts in one decision."""
        # `SetReward` keeps only the last step's.
        if line.call.startswith("Set"):
            return 1
        return actions if line.is_in_action else period

    return sum((line.value or 0) * times(line) for line in lines)


def _ways_to_end(value: float, tally: Tally, sources: Sources) -> list[Way]:
    """The simplest ways in which an episode's last decision may have earned this value."""
    may_be_computed = tally.noise and any(line.ends_episode and line.value is None for line in sources.lines)
    # Among noise, a computed ending of this sign can look like any constant.
    computed_share = tally.shares.get(OTHER_REWARD if value > 0 else OTHER_PENALTY, 0)
    if may_be_computed and computed_share > tally.shares.get(label_of(value), 0) / 2:
        return []
    terms = [_Term(line, line.value) for line in sources.lines if line.value and line.timing != "step"]
    endings = [term for term in terms if term.line.ends_episode]
    singles = [[ending] for ending in endings]
    pairs = [[ending, other] for ending in endings for other in terms if _can_add_up(ending, other)]
    # Another script may end the episode that a line has rewarded.
    others = [[term] for term in terms if not term.line.ends_episode]
    slacks = [0] if may_be_computed else [0, _slack(tally)]
    for ways, slack in itertools.product((singles, pairs, others), slacks):
        fitting = [way for way in ways if _is_near(_total(way), value, slack)]
        if fitting:
            return fitting
    return []


def _can_add_up(ending: _Term, other: _Term) -> bool:
    """Whether an ending can come on top of another reward. Two endings count once, with the larger first."""
    if not ending.line.call.startswith("Add") or ending.line == other.line:
        return False
    return not other.line.ends_episode or ending.amount >= other.amount


def _ways_on_the_way(value: float, tally: Tally, sources: Sources) -> list[Way]:
    """The ways in which a decision within an episode may have earned this value. None if it is too unclear."""
    lines = [line for line in sources.lines if line.timing != "step" and not line.ends_episode]
    terms = [_Term(line, line.value) for line in lines if line.value]
    # A line that can come in every step is as likely as another that gives the same at once.
    often = _repeated([term for term in terms if term.line.timing != "event"], sources.decision_period or MOST_REPEATS)
    direct = _fitting([[term] for term in terms] + often, value, tally)
    counts = {constant: times * tally.episodes for constant, times in constants_on_the_way(tally).items()}

    coincidence = _likeliest_sum(value, counts, decisions=tally.episodes * tally.decisions)
    if coincidence is None:
        # One of a pair may be too rare to have come alone.
        seen = [term for term in terms if any(_is_near(term.amount, constant) for constant in counts)]
        pairs = [[term, other] for term in seen for other in terms if term.line != other.line]
        return direct or _fitting(_repeated(seen, MOST_EVENTS) + pairs, value, tally)

    expected, first, second = coincidence
    if direct and not is_chance(counts.get(value, 0), expected):
        return direct
    ways_of_both = itertools.product(_ways_on_the_way(first, tally, sources), _ways_on_the_way(second, tally, sources))
    together = [one + other for one, other in ways_of_both]
    if direct and together and not _lines_in(direct) <= _lines_in(together):
        return []
    return direct or together


def _likeliest_sum(value: float, counts: dict[float, float], decisions: float) -> tuple[float, float, float] | None:
    """The two commoner constants that most likely add up to this value by coming in one decision, if any do.

    Returns how often chance would bring them together, and then the two.
    """
    commoner = [constant for constant, count in counts.items() if count > counts.get(value, 0)]
    sums = [
        (counts[first] * counts[second] / decisions, first, second)
        for first, second in itertools.combinations_with_replacement(commoner, 2)
        if _is_near(first + second, value)
    ]
    return max(sums, default=None)


def _fitting(ways: list[Way], value: float, tally: Tally) -> list[Way]:
    """The ways whose terms add up to this value, within noise."""
    fitting = []
    for way in ways:
        # `SetReward` also wipes some of the cost of a step.
        slack = _slack(tally) if way[0].line.call.startswith("Set") else tally.noise
        if _is_near(_total(way), value, slack):
            fitting.append(way)
    return fitting


def _repeated(terms: Iterable[_Term], most: int) -> list[Way]:
    """The ways in which one line adds its reward several times in a decision, from twice up to `most` times."""
    adding = [term for term in terms if term.line.call.startswith("Add")]
    return [[_Term(line, times * amount)] for line, amount in adding for times in range(2, most + 1)]


def _lines_in(ways: list[Way]) -> set[RewardLine]:
    return {term.line for way in ways for term in way}


def _total(way: Way) -> float:
    return sum(term.amount for term in way)


def _is_multiple(value: float, unit: float | None) -> bool:
    if not unit:
        return False
    times = round(value / unit)
    return times > 0 and math.isclose(times * unit, value, rel_tol=SAME)


def _slack(tally: Tally) -> float:
    """How far the cost of a step and a computed reward may move what a decision earns."""
    return abs(tally.step_reward) + tally.noise


def _is_near(amount: float, value: float, slack: float = 0) -> bool:
    return abs(amount - value) <= slack + SAME * abs(value)


def _distinct(lines: Iterable[RewardLine]) -> Lines:
    """The lines without repeats: the first of each place and name."""
    by_place: dict[object, RewardLine] = {}
    for line in lines:
        by_place.setdefault((line.location, line.name), line)
    return tuple(by_place.values())


def _with_own_parts(traced: list[Part], tally: Tally, total: float) -> list[Part]:
    """Adds the parts that the game records itself. Those may include its constants, which must not count twice."""
    own = [Part(label.removeprefix(OWN), size) for label, size in tally.parts.items() if label.startswith(OWN) and size]
    if not own:
        return traced
    new = [part for part in own if not any(_are_alike(part, other) for other in traced)]
    scale = sum(abs(part.per_episode) for part in traced + own) or 1

    def unexplained(parts: list[Part]) -> float:
        """How much of the total reward these parts leave unexplained, in coarse steps so that near ties are equal."""
        return abs(total - sum(part.per_episode for part in parts)) / scale // SAME_PART

    # Of those that leave about as little unexplained, the first keeps the most lines.
    return min(traced + new, traced + own, own, key=unexplained)


def _are_alike(first: Part, second: Part) -> bool:
    """Whether two parts add about the same to an episode, and so may be the same reward."""
    return math.isclose(first.per_episode, second.per_episode, rel_tol=SAME_PART)

"""Advice that names the reward to change, and its new value. Each is None where the parts do not settle that."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mla_watch.in_trainer.inspection.ledger import EACH_STEP, MAX_STEP, NOT_TRACED, label_of
from mla_watch.measures.behavior_curves import BehaviorCurves
from mla_watch.measures.breakdown import Breakdown
from mla_watch.measures.tracing import Part
from mla_watch.model.finding import Subject
from mla_watch.model.location import Location
from mla_watch.model.logs.inspection import Ending, Inspection
from mla_watch.model.project.facts import RewardLine
from mla_watch.model.wording import as_typed, capitalised, number

# One alert, whichever line it names by now.
THE_REWARDS = Subject("reward", "")
# Dividing by less than this changes too little to cure anything.
LEAST_FACTOR = 3
# What comes on the way should add up to at most this share of the goal's reward.
SHARE_OF_GOAL = 0.25
# A penalty under this share of the goal's reward hardly counts.
SLIGHT = 0.1
# One part is the source if it is this share of all that are like it.
MOST = 0.8
# A reward may come this many times in one decision.
MOST_AT_ONCE = 3
MOST_NAMED = 3


@dataclass(frozen=True)
class Edit:
    """`text` is a clause, such as "change the reward at Car.cs:9 from -5 to about -1"."""

    text: str
    location: Location | None

    @property
    def sentence(self) -> str:
        return f"{capitalised(self.text)}."


def round_up(factor: float) -> float:
    power = 10.0 ** math.floor(math.log10(factor))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= factor * 0.999)


def goal_reward(curves: BehaviorCurves) -> float | None:
    """That of the commonest success. If there has been none, the source may still show it."""
    won = [each for each in curves.breakdown.endings if each.is_success] if curves.breakdown else []
    # With a project, a value that no line gives may be two rewards that came at once.
    if won := [each for each in won if each.lines or not curves.reward_sources.lines]:
        reward = max(won, key=lambda each: (each.share, each.share_at_first or 0)).reward
        return reward if reward and reward > 0 else None
    lines = () if curves.watch_config.success else curves.reward_sources.lines
    return max((each.value for each in lines if each.ends_episode and each.value and each.value > 0), default=None)


def described(part: Part) -> str:
    if part.lines:
        return f"the reward at {places(part.lines)}"
    if part.name == EACH_STEP:
        return "the reward of each step"
    return f"the reward of {label_of(part.value)}" if part.value else f"what you record as `Reward/{part.name}`"


def places(lines: Sequence[RewardLine]) -> str:
    named = list(dict.fromkeys(str(each.location) for each in lines))
    return " and ".join([*named[:MOST_NAMED], *[f"{len(named) - MOST_NAMED} more"] * (len(named) > MOST_NAMED)])


def divided(curves: BehaviorCurves, part: Part, factor: float) -> Edit:
    factor = round_up(factor)
    if 0 < len(part.lines) <= MOST_NAMED and all(each.value for each in part.lines):
        changes = (_change(curves, each, (each.value or 0) / factor) for each in part.lines)
        return Edit(f"change {', and '.join(changes)}", part.location)
    text = f"divide {described(part)} by {number(factor)}"
    if part.value and not part.lines:
        text += f", to about {as_typed(part.value / factor)}{' for a decision' * (part.name == EACH_STEP)}"
    return Edit(text, part.location)


def _change(curves: BehaviorCurves, line: RewardLine, new: float) -> str:
    old, what = line.value or 0, f"the reward at {line.location}"
    sharers = {each.location for each in curves.reward_sources.lines if each.field == line.field}
    if line.field and line.field_value and old and len(sharers) == 1:
        what, old, new = (
            f"`{line.field}` in the Inspector ({line.location})",
            line.field_value,
            new * line.field_value / old,
        )
    return f"{what} from {as_typed(old)} to about {as_typed(new)}"


def for_large_reward(curves: BehaviorCurves, look: Inspection, bound: float) -> Edit | None:
    """Where one source alone is large. With several, dividing them all keeps their balance."""
    if not (breakdown := curves.breakdown):
        return None
    sources, limit = curves.reward_sources, LEAST_FACTOR * bound
    extreme, opposite = sorted((look.rewards.low, look.rewards.high), key=abs, reverse=True)
    computed = tuple({each.location: each for each in sources.lines if each.value is None}.values())
    reach = {part: _in_a_decision(part, sources.decision_period) for part in breakdown.parts if part.value}
    large = [part for part, size in reach.items() if abs(size) > limit]
    rest = next((each for each in breakdown.parts if each.name == NOT_TRACED), None)
    if len(large) == 1 and (opposite * extreme >= 0 or abs(opposite) <= limit):
        (part,) = large
        # It must be what was seen.
        if reach[part] * extreme < 0 or abs(extreme) > MOST_AT_ONCE * abs(reach[part]) + limit:
            return None
    elif not large and rest and len(computed) == 1:
        part = replace(rest, lines=computed, ends_episode=computed[0].ends_episode)
    else:
        return None
    others = [each for each in breakdown.parts if each is not (large[0] if large else rest)]
    own = {each.location for each in part.lines}
    constants = [each for each in sources.lines if each.value and each.location not in own]
    if not (others or constants) or any(abs(each.value or 0) > limit for each in constants):
        return None
    # Cut alone, an ending or an event must not sink below what comes on the way.
    is_rare = part.ends_episode or (part.name != EACH_STEP and all(each.timing == "event" for each in part.lines))
    if is_rare and sum(abs(each.per_episode) for each in others if not each.ends_episode) > bound:
        return None
    factor = abs(extreme) / bound
    if not is_rare and (goal := goal_reward(curves)):
        factor = max(factor, abs(part.per_episode) / (SHARE_OF_GOAL * goal))
    return divided(curves, part, factor)


def _in_a_decision(part: Part, period: int | None) -> float:
    repeats = part.name != EACH_STEP and not part.ends_episode and any(each.timing == "steps" for each in part.lines)
    return (part.value or 0) * ((period or 1) if repeats else 1)


def for_quitting(curves: BehaviorCurves, cost: float) -> Edit | None:
    """`cost` is what the steps of a long episode cost. Afterwards failing costs more than that."""
    if not (breakdown := curves.breakdown) or not (step := _main_part(breakdown, -1)) or step.name != EACH_STEP:
        return None
    failures = (each for each in breakdown.endings if not each.is_success and each.label != MAX_STEP)
    failure = max(failures, key=lambda each: each.share, default=None)
    if not failure or failure.reward is None or failure.reward > 0:
        return None
    goal = goal_reward(curves) or 1
    if -failure.reward >= SLIGHT * goal:
        return divided(curves, step, max(2, cost / -failure.reward))
    # No cost of a step is small enough beside no penalty.
    lines = [each for each in failure.lines if each.value]
    if lines:
        penalty = f"change {', and '.join(_change(curves, each, -goal) for each in lines)}"
    else:
        where = f"before the `EndEpisode` at {places(failure.lines)}" if failure.lines else "for failing"
        penalty = f"give a reward of about {as_typed(-goal)} {where}"
    if cost < goal:
        return Edit(penalty, failure.location)
    edit = divided(curves, step, max(2, cost / goal))
    return Edit(f"{edit.text}, and {penalty}", edit.location or failure.location)


def for_loitering(curves: BehaviorCurves, clock: Ending, finish: Ending) -> Edit | None:
    if not (breakdown := curves.breakdown) or not (part := _main_part(breakdown, 1)):
        return None
    earned = part.value * clock.length if part.name == EACH_STEP and part.value else clock.reward
    goal = goal_reward(curves) or finish.last_reward
    return divided(curves, part, max(2, earned / (SHARE_OF_GOAL * goal))) if goal > 0 else None


def _main_part(breakdown: Breakdown, sign: int) -> Part | None:
    """Of those of that sign that come on the way."""
    alike = [each for each in breakdown.parts if not each.ends_episode and sign * each.per_episode > 0]
    first = max(alike, key=lambda each: abs(each.per_episode), default=None)
    is_main = first and abs(first.per_episode) >= MOST * sum(abs(each.per_episode) for each in alike)
    return first if first and is_main and first.name != NOT_TRACED else None

"""Rules on where the reward comes from."""

import itertools
import math
from dataclasses import replace

from mla_watch.in_trainer.inspection.ledger import (
    EACH_STEP,
    NO_REWARD,
    NOT_TRACED,
    OTHER_PENALTY,
    OTHER_REWARD,
    label_of,
    value_in,
)
from mla_watch.measures.breakdown import Breakdown
from mla_watch.measures.curves import STANDARD_ERRORS
from mla_watch.measures.tracing import Part, parts_of
from mla_watch.model.finding import Finding
from mla_watch.model.logs.metrics import Metric
from mla_watch.model.logs.tally import Tally
from mla_watch.model.project.facts import RewardLine
from mla_watch.model.wording import capitalised, number, percent
from mla_watch.rules.advice.reward_edits import SHARE_OF_GOAL, THE_REWARDS, described, divided, goal_reward, places
from mla_watch.rules.context import RuleContext
from mla_watch.rules.rule import CheckResult, RuleState, game_rule
from mla_watch.rules.suspects import as_suspects, suspect

LEAST_EPISODES = 50
# A source drowns the goal only if it is this share of all parts, and while success is rarer than this.
MOST, RARE_SUCCESS = 0.6, 0.5
# A success that earns this share of the source more than every other usual ending stands out in spite of it.
STANDS_OUT, USUAL_ENDING = 0.25, 0.1
# Returns are noisy, so an open alert stays until success stands out this many times as much.
HYSTERESIS = 2
# The goal is being given up at this share of its first rate.
GIVEN_UP = 0.6
# A value shows for sure if it is this many times the cost of a step, and this many times the noise.
CLEAR_OF_STEPS, CLEAR_OF_NOISE = 2, 4
# Labels have five digits.
ROUNDING = 1e-3


@game_rule("reward-drowned", limits={"times": 10})
def reward_drowned(context: RuleContext, state: RuleState) -> CheckResult:
    """One source of reward is so large that the goal hardly counts.

    A suspect when one reward on the way adds `times` times the goal's reward to an episode, most episodes miss the
    goal, and success is not becoming more common. A warning once the agent gains on that source while it reaches the
    goal less often. A game in which success earns clearly more than other endings is not this.

    Try: make that reward smaller, so that an episode's worth of it is less than the goal's.
    """
    breakdown, goal = context.breakdown, goal_reward(context)
    if not (breakdown and context.tallies and goal) or context.watch_config.goal == "survive":
        return []
    if breakdown.is_goal_hidden:
        return []
    part = max(breakdown.parts, key=lambda each: abs(each.per_episode), default=None)
    if not part or part.ends_episode or (size := abs(part.per_episode)) < state.limits["times"] * goal:
        return []
    first, rate = context.tallies.latest()[1], breakdown.success_rate or 0
    if not first or breakdown.tally.episodes < LEAST_EPISODES or rate >= RARE_SUCCESS:
        return []
    change = _change_in_success(breakdown, first)
    is_most = size >= MOST * sum(abs(each.per_episode) for each in breakdown.parts)
    later = context.tallies.between(len(context.tallies.steps) // 2, len(context.tallies.steps))
    bar = STANDS_OUT * (HYSTERESIS if state.alert else 1)
    if not is_most or change > STANDARD_ERRORS or _leads_to_goal(part, later, breakdown.successes, bar):
        return []
    beside = f"{number(part.per_episode)} to an episode, and the goal gives {number(goal)}."
    if part.name == NOT_TRACED:
        finding = _computed(context, f"Rewards that are not traced add {beside} {percent(rate)} of episodes reach it.")
    else:
        edit, at_first = divided(context, part, size / (SHARE_OF_GOAL * goal)), breakdown.success_at_first or 0
        seen = capitalised(described(part)) if part.lines or part.value else f"`Reward/{part.name}`"
        seen += f" adds {beside} {percent(rate)} of episodes reach it"
        is_given_up = change < -STANDARD_ERRORS and rate < GIVEN_UP * at_first and not context.in_later_lesson
        if is_given_up and not context.curve(Metric.ELO).values.size and _gain(context, part, first) > goal:
            fix = f"The agent is learning to go by that reward, and not by the goal. {edit.sentence}"
            return Finding(
                "warning", f"{seen}, down from {percent(at_first)}.", fix, about=THE_REWARDS, location=edit.location
            )
        fix = f"That may be meant. To find out, {edit.text}, and train again."
        finding = suspect(f"{seen}.", fix, about=THE_REWARDS, location=edit.location)
    # Reward may well rise while success stalls.
    has_stalled = context.had_fair_share(context.progress_curve) and not context.in_later_lesson
    return as_suspects(context, state, [replace(finding, is_quiet=not has_stalled)])


def _change_in_success(breakdown: Breakdown, first: Tally) -> float:
    """In standard errors."""
    now, before = breakdown.success_rate or 0, breakdown.success_at_first or 0
    mean = (now + before) / 2
    error = math.sqrt(mean * (1 - mean) * (1 / breakdown.tally.episodes + 1 / first.episodes))
    return (now - before) / error if error else 0


def _leads_to_goal(part: Part, tally: Tally, successes: tuple[str, ...], bar: float) -> bool:
    """As a cost of time does, or a reward for coming closer."""
    shares, returns = tally.shares, tally.returns
    won = [label for label in returns if label in successes]
    lost = [returns[label] for label in returns if label not in successes and shares[label] >= USUAL_ENDING]
    if won and lost:
        mean = sum(shares[label] * returns[label] for label in won) / sum(shares[label] for label in won)
        return mean - max(lost) > bar * abs(part.per_episode)
    # With no success to compare, a constant cost or a computed reward may well do so.
    return part.per_episode < 0 if part.name == EACH_STEP else part.value is None and part.per_episode > 0


def _gain(context: RuleContext, part: Part, first: Tally) -> float:
    then = (
        each for each in parts_of(first, context.reward_sources) if (each.name, each.lines) == (part.name, part.lines)
    )
    return next((part.per_episode - each.per_episode for each in then), 0)


def _computed(context: RuleContext, seen: str) -> Finding:
    lines = [each for each in context.reward_sources.lines if each.value is None]
    where = f"the computed rewards at {places(lines)}" if lines else "each computed reward"
    fix = f"That may be meant. To find out which it is, record {where} with `StatsRecorder`, under `Reward/`."
    return suspect(seen, fix, about=THE_REWARDS, location=lines[0].location if len(lines) == 1 else None)


@game_rule("reward-never-given", limits={"episodes": 500})
def reward_never_given(context: RuleContext, state: RuleState) -> CheckResult:
    """A reward in the source has never been given.

    Always a suspect, as it may only be hard to earn. It takes a Unity project, and `episodes` episodes. It is said
    only of a constant above 0 that would have shown: not of one that could hide in a computed reward, in the cost of
    a step or behind another line's value. It is not said while lessons are still to come, or with several behaviors
    or self-play, where the line may be another side's.

    Try: earn it yourself with Heuristic Only, and check that the line runs.
    """
    tallies, lines = context.tallies, context.reward_sources.lines
    if not (tallies and lines) or context.peers or context.history.tags(Metric.ELO):
        return []
    # `reward-never-found` speaks where nothing at all is given.
    if any(not each.is_last for each in context.curricula) or all(
        look.rewards.are_constant for look in context.inspections
    ):
        return []
    if tallies.episodes.sum() < state.limits["episodes"]:
        return []
    whole = tallies.between(0, len(tallies.steps))
    has_groups = context.settings.trainer_type == "poca"
    own = (each for each in lines if (has_groups if "Group" in each.call else each.agent))
    unseen = [each for each in own if _would_show(each, context, whole) and not _may_be_given(each, lines, whole)]
    if not (line := max(unseen, key=lambda each: (each.ends_episode, each.value or 0), default=None)):
        return []
    finding = suspect(
        f"The reward of {label_of(line.value or 0)} at {line.location} ({line.name}) did not show in "
        f"{whole.episodes:,.0f} episodes.",
        "It may only be hard to earn. To find out, earn it yourself with Heuristic Only, and check that the line "
        "runs: a wrong tag or a missing Rigidbody stops a collision.",
        about=THE_REWARDS,
        location=line.location,
    )
    return as_suspects(context, state, [finding])


def _would_show(line: RewardLine, context: RuleContext, whole: Tally) -> bool:
    least = CLEAR_OF_STEPS * abs(whole.step_reward) + CLEAR_OF_NOISE * whole.noise
    if (line.value or 0) <= least or line.timing == "step":
        return False
    sources = context.reward_sources
    lines, computed = sources.lines, [each for each in sources.lines if each.value is None]
    if line.ends_episode and not any(each.timing == "event" or each.ends_episode for each in computed):
        # With enough of a penalty on the way in the same decision, the ending looks like a failure.
        on_the_way = (each.value or 0 for each in lines if not each.ends_episode and each.timing != "step")
        may_sink = bool(computed) or -min(on_the_way, default=0) * (sources.decision_period or 1) >= (line.value or 0)
        return OTHER_REWARD not in whole.shares and not (may_sink and whole.shares.keys() & {OTHER_PENALTY, NO_REWARD})
    return not (computed or whole.noise or whole.parts.get(NOT_TRACED))


def _may_be_given(line: RewardLine, lines: tuple[RewardLine, ...], whole: Tally) -> bool:
    """Alone, several times in one decision, or with one or two others."""
    value, slack = line.value or 0, abs(whole.step_reward) + whole.noise
    seen = {each for label in (*whole.parts, *whole.shares) if (each := value_in(label))}
    # Two different endings do not come at once.
    beside = [
        each
        for each in lines
        if each != line and (each.name == line.name or not (each.ends_episode and line.ends_episode))
    ]
    # `SetReward` in the same place may replace it.
    if any(each.name == line.name and (each.call.startswith("Set") or each.value == -value) for each in beside):
        return True
    others = {each.value for each in beside if each.value and each.timing != "step"}
    for rest in {0.0, *others, *map(sum, itertools.combinations(others, 2))}:
        for each in seen:
            times = 1 if line.ends_episode else max(1, round((each - rest) / value))
            if abs(each - rest - times * value) <= slack + ROUNDING * abs(each):
                return True
    # A value that no line gives shows that the source is not all of the game.
    known = [each.value for each in lines if each.value]
    return any(not _is_made_of(each, known, slack) for each in seen)


def _is_made_of(total: float, values: list[float], slack: float) -> bool:
    rests = itertools.product((total - each for each in (0, *values)), values)
    return any(abs(rest - max(1, round(rest / each)) * each) <= slack + ROUNDING * abs(total) for rest, each in rests)

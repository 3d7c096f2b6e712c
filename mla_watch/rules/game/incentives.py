"""Rules on what the game's rewards and endings teach."""

from dataclasses import replace

from mla_watch.model.finding import Finding
from mla_watch.model.logs.inspection import EndingCount, Inspection
from mla_watch.model.wording import number, percent, plural
from mla_watch.rules.advice.reward_edits import THE_REWARDS, Edit, for_loitering, for_quitting
from mla_watch.rules.context import RuleContext
from mla_watch.rules.experiments import Baselines
from mla_watch.rules.goal import is_goal_missed, is_goal_named
from mla_watch.rules.rule import CheckResult, RuleState, game_rule
from mla_watch.rules.suspects import as_suspects, suspect

# Fewer episodes give no share, and fewer of one kind no mean.
LEAST_EPISODES = 20
LEAST_OF_A_KIND = 3
LEAST_DECISIONS = 2000
# Rewards are rare if under this share of decisions get an unusual one.
SPARSE = 0.3
# The agent is learning to fail when most episodes do, this much more often or in this share of the time.
MOST = 0.6
MORE_OFTEN = 0.15
SOONER = 0.7
# The goal is an ending that this share of episodes once had.
LEAST_GOAL_SHARE = 0.05
# It is being given up at this share of its best.
GIVEN_UP = 0.6


@game_rule("reward-never-found", limits={"episodes": 500, "rare": 0.02})
def reward_never_found(context: RuleContext, state: RuleState) -> CheckResult:
    """No episode has earned anything but the constant step reward.

    Always a suspect, as many games are hard at first. It speaks when reward stalls, or once `episodes` episodes have
    had a reward of exactly 0 throughout. It also comes when under `rare` of the episodes find a reward. A game in
    which lasting longer, or ending sooner, changes the total does not count.

    Try: check that `AddReward` is ever called, then start closer to the goal or add small rewards on the way.
    """
    # `goal-never-reached` says the same.
    if is_goal_missed(context) and is_goal_named(context):
        return []
    if all(look.rewards.are_constant for look in context.inspections):
        finding = _always_the_same(context, state)
    else:
        finding = _rarely_found(context, state)
    return as_suspects(context, state, [finding]) if finding else []


@reward_never_found.also
def goal_never_reached_at_random(baselines: Baselines) -> Finding | None:
    random = baselines.random
    if not (random and random.breakdown and random.all_endings) or random.reward_per_episode is None:
        return None
    if random.all_endings.success_rate != 0:
        return None
    return suspect(
        f"Random play never reached the goal, in {plural(round(random.all_endings.tally.episodes), 'episode')}.",
        "The agent may still learn it. If reward stays flat, start closer, or add small rewards on the way.",
    )


def _always_the_same(context: RuleContext, state: RuleState) -> Finding | None:
    """The suspect on a game in which every decision has had the same reward.

    None after too few decisions, or where the length of an episode changes its total.
    """
    looks = context.inspections
    step_reward = looks[-1].rewards.usual
    length_matters = step_reward and any(ending.kind != "max step" for look in looks for ending in look.endings)
    if length_matters or looks[-1].decisions < LEAST_DECISIONS:
        return None
    finding = suspect(
        f"Every decision so far has had the same reward, {number(step_reward)}.",
        "The goal may only be hard to find by chance. To find out, reach it yourself with Heuristic Only, and "
        "check that `AddReward` is called: a wrong tag or a missing Rigidbody stops a collision. "
        "If it is, start closer.",
    )
    has_waited = not step_reward and max(look.episodes for look in looks) >= state.limits["episodes"]
    return replace(finding, is_quiet=not has_waited)


def _rarely_found(context: RuleContext, state: RuleState) -> Finding | None:
    """The suspect on a game in which hardly any episode finds a reward, while reward has not improved. Else None."""
    looks = context.inspections
    rewards = looks[-1].rewards
    shares = [
        look.rewards.found for look in looks if look.rewards.found is not None and look.episodes >= LEAST_EPISODES
    ]
    # With penalties alone, avoiding them is the task.
    is_sparse = rewards.high > max(0, rewards.usual) and rewards.varied < SPARSE
    if not shares or not is_sparse or max(shares) >= state.limits["rare"] or context.progress.improved:
        return None
    return suspect(
        f"Only {shares[-1]:.1%} of episodes find a reward. Most decisions earn {number(rewards.usual)}.",
        "That may be too little to learn from. To find out, start closer to the goal, or add small rewards on the way.",
        case="rare",
    )


@game_rule("quitting-pays")
def quitting_pays(context: RuleContext) -> CheckResult:
    """Failing early earns more than trying, and the agent is learning that.

    Where every step costs, ending an episode saves the rest of the cost. It fires when that is more than the penalty,
    and most episodes end in failure, sooner or more often than at first, and earn more than the others did. An ending
    is a failure if it has a penalty, if another ending has a reward, or with `--goal survive`. So a game whose only
    ending is its goal is not this.

    Try: make the penalty for failing larger than all the step costs of an episode, or make those smaller.
    """
    untrained = _untrained_play(context)
    latest = context.inspections[-1]
    if untrained is latest or latest.episodes < LEAST_EPISODES or latest.rewards.usual >= 0:
        return []
    failure = next((ending for ending in latest.endings if _is_failure(context, ending)), None)
    if not failure or not _is_learning_to_fail(failure, untrained, latest):
        return []
    earned_by_trying = sum(ending.reward * ending.count for ending in untrained.endings) / untrained.episodes
    longest = max(ending.length for look in context.inspections for ending in look.endings)
    step_costs = -latest.rewards.usual * longest
    if failure.reward <= earned_by_trying or step_costs <= -failure.last_reward:
        return []
    edit = for_quitting(context, step_costs)
    if not edit:
        edit = Edit("make the penalty for failing larger than that, or the cost of a step much smaller")
    return Finding(
        "warning",
        f"The agent is learning to fail early: {percent(failure.count / latest.episodes)} of episodes end that way, "
        f"after {number(failure.length)} decisions, and earn {number(failure.reward)}. "
        f"Playing on earned {number(earned_by_trying)}.",
        f"Ending an episode saves up to {number(step_costs)} in step costs. {edit.sentence}",
        about=THE_REWARDS,
        location=edit.location,
    )


def _is_failure(context: RuleContext, ending: EndingCount) -> bool:
    """Whether this kind of ending is a failure: it has a penalty, or is plain in a game with another goal."""
    if ending.kind != "plain":
        return ending.kind == "penalty"
    has_goal = context.watch_config.goal == "survive" or any(look.ending("reward") for look in context.inspections)
    return has_goal and not _may_be_the_goal(context, ending)


def _is_learning_to_fail(failure: EndingCount, untrained: Inspection, latest: Inspection) -> bool:
    share = failure.count / latest.episodes
    if share <= MOST or failure.length >= SOONER * untrained.mean_length:
        return False
    # An agent that reaches the goal more often too is only getting faster.
    if _share(latest, "reward") > _share(untrained, "reward"):
        return False
    at_first = untrained.ending(failure.kind)
    fails_sooner = at_first is not None and failure.length < SOONER * at_first.length
    return fails_sooner or share > _share(untrained, failure.kind) + MORE_OFTEN


@game_rule("loitering-pays")
def loitering_pays(context: RuleContext, state: RuleState) -> CheckResult:
    """Running out the clock earns more than finishing.

    A reward on every step can add up to more than the reward for the goal. A suspect when episodes that run out of
    time earn more than those that end with a reward. A warning once the agent also finishes less often.

    Try: make the goal worth more than all the rewards that come every step, or make those smaller.
    """
    latest = context.inspections[-1]
    looks = [look for look in context.inspections if _share(look, "reward") >= LEAST_GOAL_SHARE]
    goal_endings = (look.ending("reward") for look in looks)
    finishes = [ending for ending in goal_endings if ending and ending.count >= LEAST_OF_A_KIND]
    if not finishes:
        return []
    share_now = _share(latest, "reward")
    best_share = max(_share(look, "reward") for look in looks)
    has_trained = _untrained_play(context) is not latest
    is_given_up = latest.rewards.usual > 0 and has_trained and share_now < GIVEN_UP * best_share

    finish = finishes[-1]
    clock = _out_of_time(latest, finish)
    finish_earns = number(finish.reward)
    # An agent that loiters may finish at the last moment, which earns the most of all. That is no cure.
    if is_given_up and state.is_warning and not (clock and clock.reward > finish.reward):
        finish = finishes[0]
        clock = _out_of_time(latest, finish)
        finish_earns = f"earned {number(finish.reward)} at first"
    if not clock or clock.reward <= max(0, finish.reward):
        return []
    if clock.kind == "plain" and _may_be_the_goal(context, clock):
        return []

    seen = (
        f"Episodes that run out of time earn {number(clock.reward)}, and those that end with a reward "
        f"{finish_earns}. {percent(share_now)} end so now."
    )
    edit = for_loitering(context, clock, finish) or Edit(
        "make the goal worth more than a whole episode of the reward that comes on every step, or make that smaller"
    )
    if is_given_up:
        fix = f"The agent is learning not to finish. To stop that, {edit.text}."
        return Finding("warning", seen, fix, about=THE_REWARDS, location=edit.location)
    fix = f"That may be meant. If finishing is the aim, {edit.text}."
    return as_suspects(context, state, [suspect(seen, fix, about=THE_REWARDS, location=edit.location)])


@loitering_pays.also
def doing_nothing_pays(baselines: Baselines) -> Finding | None:
    """Compares an idle agent, which must never reach the goal, with random play's best way to reach it."""
    random = baselines.random
    idle = baselines.idle
    if not (random and random.breakdown and idle and idle.breakdown):
        return None
    goals = [ending for ending in random.breakdown.endings if ending.is_success and (ending.reward or 0) > 0]
    if not goals or idle.breakdown.success_rate or idle.reward_per_episode is None:
        return None
    at_goal = max(ending.episode_return or 0 for ending in goals)
    if idle.reward_per_episode <= max(0, at_goal):
        return None
    return Finding(
        "warning",
        f"Doing nothing earns {number(idle.reward_per_episode)} in an episode, "
        f"and reaching the goal {number(at_goal)}.",
        "If finishing is the aim, make the goal worth more, or the reward on every step smaller.",
    )


def _untrained_play(context: RuleContext) -> Inspection:
    """The inspection that stands for untrained play: the first with enough episodes, or else the latest."""
    looks = context.inspections
    return next((look for look in looks if look.episodes >= LEAST_EPISODES), looks[-1])


def _share(inspection: Inspection, kind: str) -> float:
    """The share of episodes with that kind of ending."""
    ending = inspection.ending(kind)
    return ending.count / inspection.episodes if ending else 0


def _may_be_the_goal(context: RuleContext, ending: EndingCount) -> bool:
    """Whether a plain ending may be the goal, whose reward does not stand out among large or noisy step rewards."""
    for look in context.inspections:
        goal = look.ending("reward")
        if goal and ending.last_reward > (goal.last_reward + max(look.rewards.usual, 0)) / 2:
            return True
    return False


def _out_of_time(inspection: Inspection, finish: EndingCount) -> EndingCount | None:
    """The episodes that outlast those that `finish`. A game may keep its own clock, so their ending may be plain."""
    for kind in ("max step", "plain"):
        ending = inspection.ending(kind)
        if ending and ending.count >= LEAST_OF_A_KIND and ending.length > finish.length:
            return ending
    return None

"""Rules on what the game's rewards and endings teach."""

from dataclasses import replace

from mla_watch.model.finding import Finding
from mla_watch.model.logs.inspection import Ending, Inspection
from mla_watch.model.wording import number, percent
from mla_watch.rules.advice.reward_edits import THE_REWARDS, Edit, for_loitering, for_quitting
from mla_watch.rules.context import RuleContext
from mla_watch.rules.rule import CheckResult, RuleState, game_rule
from mla_watch.rules.suspects import as_suspects, suspect

# Fewer episodes give no share, and fewer of one kind no mean.
LEAST_EPISODES, LEAST_OF_A_KIND = 20, 3
LEAST_DECISIONS = 2000
# Rewards are rare if under this share of decisions get an unusual one.
SPARSE = 0.3
# The agent is learning to fail when most episodes do, this much more often or in this share of the time.
MOST, MORE_OFTEN, SOONER = 0.6, 0.15, 0.7
# The goal is an ending that this share of episodes once had. It is being given up at this share of its best.
LEAST_GOAL_SHARE, GIVEN_UP = 0.05, 0.6


@game_rule("reward-never-found", limits={"episodes": 500, "rare": 0.02})
def reward_never_found(context: RuleContext, state: RuleState) -> CheckResult:
    """No episode has earned anything but the constant step reward.

    Always a suspect, as many games are hard at first. It speaks when reward stalls, or once `episodes` episodes have
    had a reward of exactly 0 throughout. It also comes when under `rare` of the episodes find a reward. A game in
    which lasting longer, or ending sooner, changes the total does not count.

    Try: check that `AddReward` is ever called, then start closer to the goal or add small rewards on the way.
    """
    latest, looks = context.inspections[-1], context.inspections
    rewards = latest.rewards
    if all(look.rewards.are_constant for look in looks):
        length_matters = rewards.usual and any(each.kind != "max step" for look in looks for each in look.endings)
        if length_matters or latest.decisions < LEAST_DECISIONS:
            return []
        finding = suspect(
            f"Every decision so far has had the same reward, {number(rewards.usual)}.",
            "The goal may only be hard to find by chance. To find out, reach it yourself with Heuristic Only, and "
            "check that `AddReward` is called: a wrong tag or a missing Rigidbody stops a collision. "
            "If it is, start closer.",
        )
        has_waited = not rewards.usual and max(look.episodes for look in looks) >= state.limits["episodes"]
        return as_suspects(context, state, [replace(finding, is_quiet=not has_waited)])
    shares = [
        look.rewards.found for look in looks if look.rewards.found is not None and look.episodes >= LEAST_EPISODES
    ]
    # With penalties alone, avoiding them is the task.
    is_sparse = rewards.high > max(0, rewards.usual) and rewards.varied < SPARSE
    if not shares or not is_sparse or max(shares) >= state.limits["rare"] or context.progress.improved:
        return []
    finding = suspect(
        f"Only {shares[-1]:.1%} of episodes find a reward. Most decisions earn {number(rewards.usual)}.",
        "That may be too little to learn from. To find out, start closer to the goal, or add small rewards on the way.",
        case="rare",
    )
    return as_suspects(context, state, [finding])


@game_rule("quitting-pays")
def quitting_pays(context: RuleContext, state: RuleState) -> CheckResult:
    """Failing early earns more than trying, and the agent is learning that.

    Where every step costs, ending an episode saves the rest of the cost. It fires when that is more than the penalty,
    and most episodes end in failure, sooner or more often than at first, and earn more than the others did. An ending
    is a failure if it has a penalty, if another ending has a reward, or with `--goal survive`. So a game whose only
    ending is its goal is not this.

    Try: make the penalty for failing larger than all the step costs of an episode, or make those smaller.
    """
    first, latest = _first_and_latest(context)
    has_goal = any(look.ending("reward") for look in context.inspections) or context.watch_config.goal == "survive"
    failures = [
        each
        for each in latest.endings
        if each.kind == "penalty" or (each.kind == "plain" and has_goal and not _may_be_the_goal(context, each))
    ]
    if first is latest or not failures or latest.episodes < LEAST_EPISODES or latest.rewards.usual >= 0:
        return []
    quit_, before = failures[0], first.ending(failures[0].kind)
    share, share_before = quit_.count / latest.episodes, _share(first, quit_.kind)
    is_sooner = quit_.length < SOONER * first.mean_length
    is_growing = share > share_before + MORE_OFTEN or (before and quit_.length < SOONER * before.length)
    # An agent that reaches the goal more often too is only getting faster.
    is_learning_it = share > MOST and is_sooner and is_growing and _share(latest, "reward") <= _share(first, "reward")
    tried = sum(each.reward * each.count for each in first.endings) / first.episodes
    cost = -latest.rewards.usual * max(each.length for look in context.inspections for each in look.endings)
    if not is_learning_it or quit_.reward <= tried or cost <= -quit_.last_reward:
        return []
    edit = for_quitting(context, cost) or Edit(
        "make the penalty for failing larger than that, or the cost of a step much smaller", None
    )
    return Finding(
        "warning",
        f"The agent is learning to fail early: {percent(share)} of episodes end that way, after {number(quit_.length)} "
        f"decisions, and earn {number(quit_.reward)}. Playing on earned {number(tried)}.",
        f"Ending an episode saves up to {number(cost)} in step costs. {edit.sentence}",
        about=THE_REWARDS,
        location=edit.location,
    )


@game_rule("loitering-pays")
def loitering_pays(context: RuleContext, state: RuleState) -> CheckResult:
    """Running out the clock earns more than finishing.

    A reward on every step can add up to more than the reward for the goal. A suspect when episodes that run out of
    time earn more than those that end with a reward. A warning once the agent also finishes less often.

    Try: make the goal worth more than all the rewards that come every step, or make those smaller.
    """
    first, latest = _first_and_latest(context)
    looks = [look for look in context.inspections if _share(look, "reward") >= LEAST_GOAL_SHARE]
    finishes = [each for look in looks if (each := look.ending("reward")) and each.count >= LEAST_OF_A_KIND]
    if not finishes:
        return []
    now, before, finish = _share(latest, "reward"), max(_share(look, "reward") for look in looks), finishes[-1]
    is_given_up = latest.rewards.usual > 0 and first is not latest and now < GIVEN_UP * before
    clock, when = _out_of_time(latest, finish), ""
    # An agent that loiters may finish at the last moment, which earns the most of all. That is no cure.
    if is_given_up and state.is_warning and not (clock and clock.reward > finish.reward):
        finish, when = finishes[0], " at first"
        clock = _out_of_time(latest, finish)
    if not clock or clock.reward <= max(0, finish.reward):
        return []
    if clock.kind == "plain" and _may_be_the_goal(context, clock):
        return []
    seen = (
        f"Episodes that run out of time earn {number(clock.reward)}, and those that end with a reward "
        f"{'earned ' * bool(when)}{number(finish.reward)}{when}. {percent(now)} end so now."
    )
    edit = for_loitering(context, clock, finish) or Edit(
        "make the goal worth more than a whole episode of the reward that comes on every step, or make that smaller",
        None,
    )
    if is_given_up:
        fix = f"The agent is learning not to finish. To stop that, {edit.text}."
        return Finding("warning", seen, fix, about=THE_REWARDS, location=edit.location)
    fix = f"That may be meant. If finishing is the aim, {edit.text}."
    return as_suspects(context, state, [suspect(seen, fix, about=THE_REWARDS, location=edit.location)])


def _first_and_latest(context: RuleContext) -> tuple[Inspection, Inspection]:
    """The first look with enough episodes stands for untrained play."""
    latest = context.inspections[-1]
    return next((look for look in context.inspections if look.episodes >= LEAST_EPISODES), latest), latest


def _share(inspection: Inspection, kind: str) -> float:
    return ending.count / inspection.episodes if (ending := inspection.ending(kind)) else 0


def _may_be_the_goal(context: RuleContext, ending: Ending) -> bool:
    """Among large or noisy step rewards the goal's does not stand out, and its episodes are counted as plain."""
    return any(
        ending.last_reward > (goal.last_reward + max(look.rewards.usual, 0)) / 2
        for look in context.inspections
        if (goal := look.ending("reward"))
    )


def _out_of_time(inspection: Inspection, finish: Ending) -> Ending | None:
    """A game may keep its own clock, and call `EndEpisode`."""
    endings = (inspection.ending(kind) for kind in ("max step", "plain"))
    return next(
        (each for each in endings if each and each.count >= LEAST_OF_A_KIND and each.length > finish.length), None
    )

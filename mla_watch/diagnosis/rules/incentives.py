"""Rules on what the game's rewards and endings teach."""

from mla_watch.diagnosis.alerts import Outcomes
from mla_watch.diagnosis.context import RuleContext
from mla_watch.diagnosis.rule import RuleState, game_rule
from mla_watch.diagnosis.suspects import as_suspects
from mla_watch.findings import Finding, Subject
from mla_watch.logs.inspection import Ending, Inspection
from mla_watch.wording import number, plural

LEAST_EPISODES, LEAST_OF_A_KIND = 20, 3


@game_rule("episodes-instant", limits={"decisions": 2.5})
def episodes_instant(context: RuleContext, state: RuleState) -> Outcomes:
    """Episodes end after a decision or two.

    Mostly the agent is still in the place that ended the last one. It fires when episodes last under `decisions` on
    average. A note, until reward stalls, if the actions decide the reward, as in a game of one move.

    Try: reset the agent's position and velocity, and the target, in `OnEpisodeBegin`.
    """
    first, latest = _first_and_latest(context)
    if latest.episodes < 50 or latest.mean_length >= state.limits["decisions"]:
        return []
    is_a_real_choice = latest.rewards.low != latest.rewards.high and (
        any(action.has_effect or action.effect is None for action in latest.actions)
        or any(sensor.is_camera for sensor in latest.sensors)
    )
    may_be_skill = context.progress.improved or first.mean_length >= state.limits["decisions"]
    finding = Finding(
        "note" if is_a_real_choice or may_be_skill else "warning",
        f"Episodes end after {number(latest.mean_length)} decision{'s' * (latest.mean_length != 1)} on average.",
        "Check that `OnEpisodeBegin` resets the agent's position and velocity, and whatever else ends an episode.",
    )
    return as_suspects(context, state, [finding])


@game_rule("reward-never-found", limits={"episodes": 500, "rare": 0.02})
def reward_never_found(context: RuleContext, state: RuleState) -> Outcomes:
    """No episode earns anything but the constant step reward.

    A note, as many games are hard at first. A warning when reward stalls, or when `episodes` episodes have had a
    reward of exactly 0 throughout. It also says so when under `rare` of the episodes find a reward. A game in which
    lasting longer, or ending sooner, changes the total does not count.

    Try: check that `AddReward` is ever called, then start closer to the goal or add small rewards on the way.
    """
    latest, looks = context.inspections[-1], context.inspections
    rewards = latest.rewards
    if rewards.low == rewards.high:
        length_matters = rewards.usual and any(each.kind != "max step" for look in looks for each in look.endings)
        if length_matters or latest.decisions < 2000:
            return []
        episodes = max(look.episodes for look in looks)
        finding = Finding(
            "warning" if not rewards.usual and episodes >= state.limits["episodes"] else "note",
            f"Every decision so far has had the same reward, {number(rewards.usual)}.",
            "Check that your script calls `AddReward` on success: a wrong tag or a missing Rigidbody stops a "
            "collision. If it does, the goal is too hard to find by chance, so start closer or add rewards on the way.",
        )
        return as_suspects(context, state, [finding])
    shares = [
        look.rewards.found for look in looks if look.rewards.found is not None and look.episodes >= LEAST_EPISODES
    ]
    # With penalties alone, avoiding them is the task.
    is_sparse = rewards.high > rewards.usual and rewards.varied < 0.3
    if not shares or not is_sparse or max(shares) >= state.limits["rare"] or context.progress.improved:
        return []
    finding = Finding(
        "note",
        f"Only {shares[-1]:.1%} of episodes find a reward. Most decisions earn {number(rewards.usual)}.",
        "That is little to learn from. Start closer to the goal, or add small rewards on the way.",
        case="rare",
    )
    return as_suspects(context, state, [finding])


@game_rule("quitting-pays")
def quitting_pays(context: RuleContext, state: RuleState) -> Outcomes:
    """Failing early earns more than trying, and the agent is learning that.

    Where every step costs, ending an episode saves the rest of the cost. It fires when most episodes end in failure,
    sooner or more often than at first, and earn more than the others did. An ending is a failure if it has a penalty,
    if another ending has a reward, or with `--goal survive`. So a game whose only ending is its goal is not this.

    Try: make the penalty for failing larger than all the step costs of an episode, or make those smaller.
    """
    first, latest = _first_and_latest(context)
    has_goal = any(look.ending("reward") for look in context.inspections) or context.watch_config.goal == "survive"
    failures = [
        each
        for each in latest.endings
        if each.kind == "penalty" or (each.kind == "plain" and has_goal and not _may_be_the_goal(context, each))
    ]
    if first is latest or not failures or latest.episodes < LEAST_EPISODES:
        return []
    quit_, before = failures[0], first.ending(failures[0].kind)
    share, share_before = quit_.count / latest.episodes, _share(first, quit_.kind)
    is_sooner = quit_.length < 0.7 * first.mean_length
    is_learning_it = (
        share > 0.6 and is_sooner and (share > share_before + 0.15 or (before and quit_.length < 0.7 * before.length))
    )
    tried = sum(each.reward * each.count for each in first.endings) / first.episodes
    if latest.rewards.usual >= 0 or not is_learning_it or quit_.reward <= tried:
        return []
    cost = -latest.rewards.usual * max(each.length for look in context.inspections for each in look.endings)
    return Finding(
        "warning",
        f"The agent is learning to fail early: {share:.0%} of episodes end that way, after {number(quit_.length)} "
        f"decisions, and earn {number(quit_.reward)}. Playing on earned {number(tried)}.",
        f"Ending an episode saves up to {number(cost)} in step costs. Make the penalty for failing larger than that, "
        "or the cost of a step much smaller.",
    )


@game_rule("loitering-pays")
def loitering_pays(context: RuleContext, state: RuleState) -> Outcomes:
    """Running out the clock earns more than finishing.

    A reward on every step can add up to more than the reward for the goal. A note when episodes that run out of time
    earn more than those that end with a reward. A warning once the agent finishes less often, or reward stalls.

    Try: remove rewards that come every step, or make the goal worth more than all of them.
    """
    first, latest = _first_and_latest(context)
    finishes = [
        each for look in context.inspections if (each := look.ending("reward")) and each.count >= LEAST_OF_A_KIND
    ]
    if not finishes or not (clock := _out_of_time(latest, finishes[-1])) or clock.reward <= max(0, finishes[-1].reward):
        return []
    if clock.kind == "plain" and _may_be_the_goal(context, clock):
        return []
    now, before = _share(latest, "reward"), max(_share(look, "reward") for look in context.inspections)
    finding = Finding(
        "warning" if first is not latest and now < 0.6 * before else "note",
        f"Episodes that run out of time earn {number(clock.reward)}, and those that reach the goal "
        f"{number(finishes[-1].reward)}. {now:.0%} reach it now.",
        "Remove the reward that comes on every step, or make the goal worth more than a whole episode of it.",
    )
    return as_suspects(context, state, [finding])


@game_rule("teams", limits={"wins": 0.85})
def teams(context: RuleContext, state: RuleState) -> Outcomes:
    """The teams are not set up as the trainer needs.

    A warning for self-play with one team, and for a group reward under a trainer other than POCA, which ignores it. A
    note, until progress stalls, when one side wins `wins` of the decided games from the start.

    Try: give opponents different Team Ids in Behavior Parameters, and use `trainer_type: poca` for groups.
    """
    latest, found = context.inspections[-1], []
    if latest.rewards.has_group_reward and context.settings.trainer_type in ("ppo", "sac"):
        seen = f"The game gives a group reward, which {context.settings.trainer_type.upper()} ignores."
        found.append(
            Finding(
                "warning",
                seen,
                "Use `trainer_type: poca`, or give it with `AddReward`.",
                subject=Subject("team", "group reward"),
            )
        )
    if len(latest.teams) == 1:
        remedy = "Give the opponents another Team Id in Behavior Parameters, or remove `self_play`."
        found.append(
            Finding(
                "warning", "Self-play is on, and every agent is in one team.", remedy, subject=Subject("team", "teams")
            )
        )
    opening = next(
        (look for look in context.inspections if any(w + lost >= 50 for w, lost, _ in look.teams.values())), None
    )
    for team, (wins, losses, _) in opening.teams.items() if opening and len(latest.teams) > 1 else ():
        if wins + losses >= 50 and max(wins, losses) > state.limits["wins"] * (wins + losses):
            verb = "won" if wins > losses else "lost"
            seen = f"Team {team} {verb} {max(wins, losses):,} of its first {plural(wins + losses, 'decided game')}."
            remedy = "Even out the sides. A last reward above 0 counts as a win and below as a loss, so draws need 0."
            found += as_suspects(
                context, state, [Finding("note", seen, remedy, subject=Subject("team", f"team {team}"))]
            )
    return found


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

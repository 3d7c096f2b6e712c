"""The rule on teams and groups."""

from mla_watch.model.finding import Finding, Subject
from mla_watch.model.logs.inspection import Inspection
from mla_watch.model.wording import number, plural
from mla_watch.rules.context import RuleContext
from mla_watch.rules.rule import CheckResult, RuleState, game_rule
from mla_watch.rules.suspects import as_suspects, suspect

# Fewer decided games say little of a side.
LEAST_GAMES = 50


@game_rule("teams", limits={"wins": 0.85})
def teams(context: RuleContext, state: RuleState) -> CheckResult:
    """The teams are not set up as the trainer needs.

    A warning for self-play with one team, and for a group reward under a trainer other than POCA, which ignores it.
    Self-play takes an episode's last reward as its result, so it also warns when every team loses `wins` of its
    decided games, or every team wins them. It is a suspect when one side wins that many from the start.

    Try: give opponents different Team Ids in Behavior Parameters, and use `trainer_type: poca` for groups.
    """
    latest, found, most = context.inspections[-1], [], state.limits["wins"]
    if latest.rewards.has_group_reward and context.settings.trainer_type in ("ppo", "sac"):
        seen = f"The game gives a group reward, which {context.settings.trainer_type.upper()} ignores."
        fix = "Use `trainer_type: poca`, or give it with `AddReward`."
        found.append(Finding("warning", seen, fix, about=Subject("team", "group reward")))
    if len(latest.teams) == 1:
        fix = "Give the opponents another Team Id in Behavior Parameters, or remove `self_play`."
        seen = "Self-play is on, and every agent is in one team."
        return [*found, Finding("warning", seen, fix, about=Subject("team", "teams"))]
    if same_result := _same_result_for_all(latest, most):
        return [*found, same_result]
    opening = next((look for look in context.inspections if _decided(look)), None)
    for team, (wins, losses) in _decided(opening).items() if opening else ():
        if max(wins, losses) > most * (wins + losses):
            verb = "won" if wins > losses else "lost"
            seen = f"Team {team} {verb} {max(wins, losses):,} of its first {plural(wins + losses, 'decided game')}."
            fix = (
                "The sides may be uneven, or the results miscounted. Check each episode's last reward: above 0 "
                "counts as a win, below 0 as a loss, and 0 as a draw."
            )
            found += as_suspects(context, state, [suspect(seen, fix, about=Subject("team", f"team {team}"))])
    return found


def _decided(look: Inspection) -> dict[str, tuple[int, int]]:
    """Only the team that learns sends its games, so the others' may not be known yet."""
    return {team: (wins, losses) for team, (wins, losses, _) in look.teams.items() if wins + losses >= LEAST_GAMES}


def _same_result_for_all(look: Inspection, most: float) -> Finding | None:
    shares = [wins / (wins + losses) for wins, losses in _decided(look).values()]
    if len(shares) < max(2, len(look.teams)) or not (min(shares) > most or max(shares) < 1 - most):
        return None
    ending = max((each for each in look.endings if each.kind != "max step"), key=lambda each: each.count, default=None)
    last = f" Most end on a reward of about {number(ending.last_reward)}." if ending else ""
    result, side = ("win", "above") if min(shares) > most else ("loss", "below")
    return Finding(
        "warning",
        f"Nearly every game counts as a {result} for every team, as its last reward is {side} 0.{last}",
        "ELO means nothing until that is fixed. Just before `EndEpisode`, give the winner a reward above 0, "
        "the loser one below 0, and a draw exactly 0. `SetReward` leaves out that step's own cost.",
        about=Subject("team", "results"),
    )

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
    latest = context.inspections[-1]
    trainer_type = context.settings.trainer_type
    findings = []
    if latest.rewards.has_group_reward and trainer_type in ("ppo", "sac"):
        seen = f"The game gives a group reward, which {trainer_type.upper()} ignores."
        fix = "Use `trainer_type: poca`, or give it with `AddReward`."
        findings.append(Finding("warning", seen, fix, about=Subject("team", "group reward")))

    if len(latest.teams) == 1:
        seen = "Self-play is on, and every agent is in one team."
        fix = "Give the opponents another Team Id in Behavior Parameters, or remove `self_play`."
        findings.append(Finding("warning", seen, fix, about=Subject("team", "teams")))
    elif same_result := _same_result_for_all(latest, state.limits["wins"]):
        findings.append(same_result)
    else:
        findings += as_suspects(context, state, _uneven_sides(context, state.limits["wins"]))
    return findings


def _wins_and_losses(look: Inspection) -> dict[str, tuple[int, int]]:
    """The wins and losses of each team that has enough decided games.

    Only the team that learns sends its games, so others may be missing.
    """
    return {team: (wins, losses) for team, (wins, losses, _) in look.teams.items() if wins + losses >= LEAST_GAMES}


def _same_result_for_all(look: Inspection, most: float) -> Finding | None:
    """The warning that every team wins, or every team loses, over the share `most` of its games. Else None."""
    shares = [wins / (wins + losses) for wins, losses in _wins_and_losses(look).values()]
    if len(shares) < max(2, len(look.teams)):
        return None
    if min(shares) > most:
        seen = "Nearly every game counts as a win for every team, as its last reward is above 0."
    elif max(shares) < 1 - most:
        seen = "Nearly every game counts as a loss for every team, as its last reward is below 0."
    else:
        return None
    endings = [ending for ending in look.endings if ending.kind != "max step"]
    if endings:
        commonest = max(endings, key=lambda ending: ending.count)
        seen += f" Most end on a reward of about {number(commonest.last_reward)}."
    fix = (
        "ELO means nothing until that is fixed. Just before `EndEpisode`, give the winner a reward above 0, "
        "the loser one below 0, and a draw exactly 0. `SetReward` leaves out that step's own cost."
    )
    return Finding("warning", seen, fix, about=Subject("team", "results"))


def _uneven_sides(context: RuleContext, most: float) -> list[Finding]:
    """A suspect for each team that won or lost nearly all of its first games."""
    opening: dict[str, tuple[int, int]] = next(filter(None, map(_wins_and_losses, context.inspections)), {})
    fix = (
        "The sides may be uneven, or the results miscounted. Check each episode's last reward: above 0 "
        "counts as a win, below 0 as a loss, and 0 as a draw."
    )
    findings = []
    for team, (wins, losses) in opening.items():
        if max(wins, losses) > most * (wins + losses):
            verb = "won" if wins > losses else "lost"
            seen = f"Team {team} {verb} {max(wins, losses):,} of its first {plural(wins + losses, 'decided game')}."
            findings.append(suspect(seen, fix, about=Subject("team", f"team {team}")))
    return findings

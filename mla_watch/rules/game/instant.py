"""The rule on episodes that end as soon as they begin."""

from mla_watch.model.finding import Finding
from mla_watch.model.logs.inspection import Inspection
from mla_watch.model.wording import number
from mla_watch.rules.context import RuleContext
from mla_watch.rules.rule import CheckResult, RuleState, game_rule
from mla_watch.rules.suspects import as_suspects, suspect

LEAST_EPISODES = 50
# Nearly all episodes last one decision, and the few others this many: skill would shorten them by degrees.
NEARLY_ALL, REAL_LENGTH = 0.8, 10
# Rewards within this share of each other are one outcome, with more or less of a step's cost.
SAME_OUTCOME = 0.1
# An untrained continuous action has a spread of a third.
RANDOM_SPREAD = 0.25
FIX = "Check that `OnEpisodeBegin` resets whatever ends an episode: the agent's position and velocity, and any flag."


@game_rule("episodes-instant", limits={"decisions": 2.5})
def episodes_instant(context: RuleContext, state: RuleState) -> CheckResult:
    """Episodes end after a decision or two.

    Mostly, what ended the last one is still true. A warning when episodes last under `decisions` on average from the
    start, or nearly all last one decision beside or after long ones, and they all end alike. It is only a suspect if
    the actions may decide the reward, as in a game of one move.

    Try: reset the agent's position and velocity, the target, and your own flags in `OnEpisodeBegin`.
    """
    looks, latest, least = context.inspections, context.inspections[-1], state.limits["decisions"]
    if latest.episodes < LEAST_EPISODES:
        return None
    was_long = len(looks) > 1 and looks[-2].mean_length >= REAL_LENGTH and _acts_at_random(latest)
    if latest.instant and _end_alike(latest) and (state.is_warning or was_long or _has_long_ones(latest)):
        seen = f"{latest.instant.count:,} of the last {latest.episodes:,} episodes ended after one decision, all alike."
        return Finding("warning", seen, FIX)
    if latest.mean_length >= least:
        return []
    is_a_real_choice = latest.rewards.low != latest.rewards.high and (
        any(action.has_effect or action.effect is None for action in latest.actions)
        or any(sensor.is_camera for sensor in latest.sensors)
    )
    may_be_skill = context.has_improved or any(least <= look.mean_length for look in looks if look.episodes)
    seen = f"Episodes end after {number(latest.mean_length)} decision{'s' * (latest.mean_length != 1)} on average."
    if not (is_a_real_choice or may_be_skill) and (latest.rewards.low == latest.rewards.high or _end_alike(latest)):
        return Finding("warning", seen, FIX)
    return as_suspects(context, state, [suspect(seen, f"That is right in a game of one move. If yours is not: {FIX}")])


def _end_alike(look: Inspection) -> bool:
    if not (instant := look.instant) or instant.count < NEARLY_ALL * look.episodes:
        return False
    return instant.high - instant.low <= SAME_OUTCOME * max(abs(instant.low), abs(instant.high))


def _acts_at_random(look: Inspection) -> bool:
    """Then it is no skill that they all end alike."""
    return all(
        each.std > RANDOM_SPREAD if each.kind == "continuous" else max(each.shares) < NEARLY_ALL
        for each in look.actions
    )


def _has_long_ones(look: Inspection) -> bool:
    brief = look.instant.count if look.instant else 0
    return look.mean_length * look.episodes - brief >= REAL_LENGTH * max(1, look.episodes - brief)

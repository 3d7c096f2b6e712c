"""The rule on episodes that end as soon as they begin."""

from mla_watch.model.finding import Finding
from mla_watch.model.logs.inspection import Action, Inspection
from mla_watch.model.wording import number
from mla_watch.rules.context import RuleContext
from mla_watch.rules.rule import CheckResult, RuleState, game_rule
from mla_watch.rules.suspects import as_suspects, suspect

LEAST_EPISODES = 50
# Nearly all episodes last one decision, and the few others this many: skill would shorten them by degrees.
NEARLY_ALL = 0.8
REAL_LENGTH = 10
# Rewards within this share of each other are one outcome, with more or less of a step's cost.
SAME_OUTCOME = 0.1
# An untrained continuous action has a spread of a third.
RANDOM_SPREAD = 0.25
FIX = "Check that `OnEpisodeBegin` resets whatever ends an episode: the agent's position and velocity, and any flag."


@game_rule("episodes-instant", limits={"decisions": 2.5}, hides_effects=True)
def episodes_instant(context: RuleContext, state: RuleState) -> CheckResult:
    """Episodes end after a decision or two.

    Mostly, what ended the last one is still true. A warning when episodes last under `decisions` on average from the
    start, or nearly all last one decision beside or after long ones, and they all end alike. It is only a suspect if
    the actions may decide the reward, as in a game of one move.

    Try: reset the agent's position and velocity, the target, and your own flags in `OnEpisodeBegin`.
    """
    looks = context.inspections
    latest = looks[-1]
    if latest.episodes < LEAST_EPISODES:
        return None
    # An agent that still acts at random has not shortened them by skill.
    were_long = len(looks) > 1 and looks[-2].mean_length >= REAL_LENGTH and all(map(_is_random, latest.actions))
    if latest.instant and _end_alike(latest) and (state.is_warning or were_long or _has_long_ones(latest)):
        seen = f"{latest.instant.count:,} of the last {latest.episodes:,} episodes ended after one decision, all alike."
        return Finding("warning", seen, FIX)

    least = state.limits["decisions"]
    if latest.mean_length >= least:
        return []
    unit = "decision" if latest.mean_length == 1 else "decisions"
    seen = f"Episodes end after {number(latest.mean_length)} {unit} on average."
    may_be_skill = context.has_improved or any(look.mean_length >= least for look in looks if look.episodes)
    has_one_outcome = latest.rewards.low == latest.rewards.high or _end_alike(latest)
    if has_one_outcome and not may_be_skill and not _may_be_a_real_choice(latest):
        return Finding("warning", seen, FIX)
    return as_suspects(context, state, [suspect(seen, f"That is right in a game of one move. If yours is not: {FIX}")])


def _end_alike(look: Inspection) -> bool:
    """Whether nearly all episodes last one decision, and get the same reward for it."""
    instant = look.instant
    if not instant or instant.count < NEARLY_ALL * look.episodes:
        return False
    return instant.high - instant.low <= SAME_OUTCOME * max(abs(instant.low), abs(instant.high))


def _is_random(action: Action) -> bool:
    """Whether the agent still takes this action about as randomly as an untrained one does."""
    if action.kind == "continuous":
        return action.std > RANDOM_SPREAD
    return max(action.shares) < NEARLY_ALL


def _has_long_ones(look: Inspection) -> bool:
    """Whether the episodes that outlast one decision are long on average."""
    brief = look.instant.count if look.instant else 0
    return look.mean_length * look.episodes - brief >= REAL_LENGTH * max(1, look.episodes - brief)


def _may_be_a_real_choice(look: Inspection) -> bool:
    """Whether the actions may decide the reward."""
    if look.rewards.low == look.rewards.high:
        return False
    may_have_effect = any(action.has_effect or action.effect is None for action in look.actions)
    return may_have_effect or any(sensor.is_camera for sensor in look.sensors)

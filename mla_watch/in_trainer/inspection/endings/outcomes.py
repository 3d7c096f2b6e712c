"""What the rewards alone show of a tally's endings: which labels are one ending, and which endings are the goal.

The trainer's graph of the success rate and the watcher both ask here. The watcher adds what the source shows.
"""

from __future__ import annotations

import enum
from typing import Iterable, Mapping, NamedTuple, Sequence

from .clusters import NEARBY
from .ledger import AT_END, MAX_STEP, NO_REWARD, NOT_TRACED, OTHER_PENALTY, OTHER_REWARD, TIME_LIMIT, kind_of, value_in
from .values import is_round, rungs

COMPUTED = (OTHER_REWARD, OTHER_PENALTY)
# Fewer episodes than this share cannot move a rate by enough to withhold it.
FEW = 0.04
# A reward is clear of the shaping beyond this many times its reach. Records with no last rewards needed more.
CLEAR = 1.2
CLEAR_IN_OLD_RECORDS = 4
# A few rewards must be farther out, as they may be the far tail of a cluster that the shaping covers.
CLEAR_IF_RARE = 1.6
RARE = 0.15
RARE_EPISODES = 4
# So is a cluster whose near edge, this many standard deviations from its mean, is beyond this share of that reach.
EDGE = 2
CLEAR_EDGE = 0.6
# What a computed ending is taken to give, in a record that does not say.
USUAL_COMPUTED = 0.5
# A reward of at most this share of the best one is a consolation, and one of at least that share is a goal too.
CONSOLATION = 0.25
AS_GOOD = 0.6
# A reward of this size for lasting until the time limit is no consolation.
FULL_REWARD = 1
# Last rewards that spread by more than this share of their mean may be a small reward and a large one.
MOST_SPREAD = 0.65
# Those that spread by this share go down to 0.
SPREAD_TO_ZERO = 0.42
# A reward on the way that comes in this share of decisions may be all that an ending has.
OFTEN = 0.05


class Role(enum.Enum):
    """What an ending means for the task."""

    GOAL = "goal"
    FAILURE = "failure"
    # Its episodes may be either: shaping covers the goal's reward, or the two give rewards that are alike.
    HIDDEN = "goal hidden"
    ALIKE = "goal like a failure"


class Endings(NamedTuple):
    """What a tally says of its endings. The fields are those of `model.logs.tally`."""

    episodes: float
    decisions: float
    shares: Mapping[str, float]
    parts: Mapping[str, float]
    step_reward: float
    noise: float
    last_rewards: Mapping[str, float]
    last_spreads: Mapping[str, float]
    timed: Mapping[str, float]

    def size(self, label: str) -> float:
        """The reward of an ending: its constant, or the mean of what is computed. It is 0 for one with none."""
        if label == OTHER_REWARD:
            return self.last_rewards.get(label, USUAL_COMPUTED)
        if label == OTHER_PENALTY:
            return self.last_rewards.get(label, -USUAL_COMPUTED)
        return value_in(label) or 0

    @property
    def hiding_reach(self) -> float:
        """The size of reward that shaping can make look like none."""
        return self.noise * (CLEAR if self.last_rewards else CLEAR_IN_OLD_RECORDS)

    def is_blurred(self, label: str) -> bool:
        """Whether an ending's reward is so near what steps earn that some of its episodes seem to end with none."""
        size = abs(self.size(label))
        if self.size(label) * self.step_reward < 0 and size <= abs(self.step_reward):
            return True
        if not size or not self.noise:
            return False
        if not self.last_rewards:
            return size <= self.hiding_reach
        if label not in COMPUTED:
            return False
        share = self.shares.get(label, 0)
        is_rare = share < RARE or share * self.episodes < RARE_EPISODES
        if size <= (CLEAR_IF_RARE * self.noise if is_rare else self.hiding_reach):
            return True
        near_edge = size - EDGE * self.last_spreads.get(label, 0)
        return near_edge <= CLEAR_EDGE * self.noise and self.noise > FEW * size

    def reaches_zero(self, label: str) -> bool:
        """Whether the last rewards of a computed ending go down to those of shaping alone."""
        reach = EDGE * self.last_spreads.get(label, 0) + 2 * self.noise
        return label in COMPUTED and reach >= abs(self.size(label))


def families(labels: Sequence[str], endings: Endings) -> list[list[str]]:
    """Groups the labels that are values of one computed ending. Each other label is a group of its own.

    The first values of a computed reward may pass for constants, and in old records many did.
    """
    groups = [[label] for label in labels if kind_of(label) not in ("reward", "penalty")]
    for kind in ("reward", "penalty"):
        of_kind = sorted((label for label in labels if kind_of(label) == kind), key=endings.size)
        ladder = rungs(filter(None, map(value_in, of_kind)))
        counted = [label for label in of_kind if ladder and (value_in(label) in ladder or label in COMPUTED)]
        own_groups = [counted] if counted else []
        for label in (label for label in of_kind if label not in counted):
            linked = [group for group in own_groups if any(_are_one(label, other, endings) for other in group)]
            own_groups = [group for group in own_groups if group not in linked]
            own_groups.append([label, *(other for group in linked for other in group)])
        groups += own_groups
    return groups


def _are_one(label: str, other: str, endings: Endings) -> bool:
    """Whether two labels of one sign are values of one ending."""
    sizes = sorted((abs(endings.size(label)), abs(endings.size(other))))
    gap = sizes[1] - sizes[0]
    computed, constant = (label, other) if value_in(label) is None else (other, label)
    if not endings.last_rewards and (gap <= 2 * endings.noise or sizes[1] <= endings.hiding_reach + endings.noise):
        return True
    if value_in(computed) is not None:
        if gap <= NEARBY * sizes[1] and any(
            _is_near(gap, abs(value), endings) for value in _on_the_way(endings, OFTEN)
        ):
            return True
        # The ledger used to take any value that repeats for a constant.
        return gap <= NEARBY * sizes[1] and not all(map(is_round, sizes))
    is_rarer = endings.shares.get(constant, 0) <= endings.shares.get(computed, 0)
    if computed not in endings.last_rewards:
        return not is_round(endings.size(constant)) or endings.is_blurred(constant) or not endings.shares.get(constant)
    reach = NEARBY * sizes[1] + endings.noise
    if is_rarer:
        reach += EDGE * endings.last_spreads.get(computed, 0)
    if endings.shares.get(constant, 0) < FEW:
        # A few episodes show little of how far a computed reward reaches.
        reach = max(reach, (1 - CONSOLATION) * sizes[1])
    return gap <= reach


def roles_by_reward(labels: Sequence[str], endings: Endings, best_known: float = 0) -> dict[str, Role]:
    """The role of each ending in a game with a goal to reach. `best_known` is a goal's reward from elsewhere."""
    roles = dict.fromkeys(labels, Role.FAILURE)
    paying = [group for group in families(labels, endings) if kind_of(group[0]) == "reward"]
    leaders = [_leader(group, endings) for group in paying]
    best = max([best_known, *(endings.size(label) for label in leaders if endings.shares.get(label, 0) >= FEW)])
    is_outdone = any(_is_rare_prize(label, best, endings) for label in leaders)
    for leader, group in zip(leaders, paying):
        role = _role_of_reward(leader, endings, best)
        if is_outdone and role is Role.GOAL and not _is_rare_prize(leader, best, endings):
            role = Role.ALIKE
        roles.update(dict.fromkeys(group, role))

    blurred = [label for label in leaders if endings.is_blurred(label)]
    if blurred and NO_REWARD in roles:
        roles[NO_REWARD] = Role.HIDDEN
    if is_either_sign(endings):
        roles[OTHER_REWARD] = roles[OTHER_PENALTY] = Role.ALIKE
    return roles


def _leader(group: Sequence[str], endings: Endings) -> str:
    """The label that stands for an ending: its commonest, of those whose reward is known."""
    sized = [label for label in group if label not in COMPUTED or label in endings.last_rewards]
    return max(sized or group, key=lambda label: endings.shares.get(label, 0))


def is_either_sign(endings: Endings) -> bool:
    """Whether the computed rewards and penalties run into each other, as those of one final score would."""
    is_common = all(endings.shares.get(label, 0) >= FEW for label in COMPUTED)
    spreads = [endings.last_spreads.get(label, 0) / abs(endings.size(label) or 1) for label in COMPUTED]
    return is_common and min(spreads) >= SPREAD_TO_ZERO


def _is_rare_prize(label: str, best: float, endings: Endings) -> bool:
    """Whether an ending pays so much more than the `best` of the common ones that those may be consolations."""
    if label == OTHER_REWARD and label not in endings.last_rewards:
        return False
    size = endings.size(label)
    with_bonus = any(_is_near(size - best, value, endings) for value in _on_the_way(endings, least_share=0))
    return 0 < best <= CONSOLATION * size and not with_bonus


def _role_of_reward(label: str, endings: Endings, best: float) -> Role:
    """The role of an ending that pays, in a game whose best ending pays `best`."""
    size = endings.size(label)
    if size <= CONSOLATION * best:
        return Role.FAILURE
    if endings.last_rewards and endings.is_blurred(label):
        # Shaping alone may have given some of these.
        return Role.HIDDEN
    timed = endings.timed.get(label, 0)
    if size < AS_GOOD * best:
        return Role.FAILURE if timed > 1 - FEW else Role.ALIKE
    if timed > FEW and (size < FULL_REWARD or label == OTHER_REWARD) and not _is_fixed_length(label, endings):
        return Role.ALIKE
    if label == OTHER_REWARD and _may_be_for_failing(endings):
        return Role.ALIKE
    if any(_is_near(size, value, endings) for value in _on_the_way(endings, OFTEN)):
        return Role.ALIKE
    return Role.GOAL


def _may_be_for_failing(endings: Endings) -> bool:
    """Whether some computed rewards at the end are so small that they may be for progress, or be shaping."""
    size = endings.size(OTHER_REWARD)
    if size < CONSOLATION * FULL_REWARD or endings.last_spreads.get(OTHER_REWARD, 0) > MOST_SPREAD * size:
        return True
    # Shaping that comes only now and then is no noise, and may still come with every failure.
    is_small = bool(endings.last_rewards) and size < AS_GOOD * FULL_REWARD
    return is_small and not endings.noise and endings.parts.get(NOT_TRACED, 0) > size / 2


def _is_fixed_length(label: str, endings: Endings) -> bool:
    """Whether failures come at the time limit as this constant does, so that the game judges each episode there."""
    failures = [other for other in endings.timed if kind_of(other) != "reward"]
    return label != OTHER_REWARD and any(endings.timed[other] > 1 - FEW for other in failures)


def _on_the_way(endings: Endings, least_share: float) -> Iterable[float]:
    """The constants that come before the end, in at least this share of decisions."""
    for label, total in endings.parts.items():
        value = value_in(label)
        if value and not label.endswith(AT_END) and total / value >= least_share * endings.decisions:
            yield value


def _is_near(size: float, value: float, endings: Endings) -> bool:
    return abs(size - value) <= abs(endings.step_reward) + endings.noise + 1e-3 * abs(size)


def lasts_to_the_end(label: str) -> bool:
    """Whether an ending is that time ran out, which is success in a game of survival."""
    return label in (MAX_STEP, TIME_LIMIT)


def roles_in_survival(roles: Mapping[str, Role]) -> dict[str, Role]:
    """The roles in a game of survival, from those that the endings would have in a game with a goal to reach."""
    survival = {}
    for label, role in roles.items():
        if lasts_to_the_end(label):
            survival[label] = Role.GOAL
        elif role is Role.HIDDEN and label == NO_REWARD:
            survival[label] = Role.FAILURE
        else:
            survival[label] = role
    return survival


def shows_a_goal(roles: Mapping[str, Role], endings: Endings) -> bool:
    """Whether an episode has surely succeeded. A few rewards just beyond the shaping may be no more than its tail."""
    goals = [label for label, role in roles.items() if role is Role.GOAL]
    return any(not endings.is_blurred(label) or endings.shares.get(label, 0) >= FEW for label in goals)


def doubt(roles: Mapping[str, Role], shares: Mapping[str, float]) -> Role | None:
    """Why these shares give no success rate, if too many episodes may or may not have reached the goal."""
    by_reason = {
        reason: sum(share for label, share in shares.items() if roles[label] is reason)
        for reason in (Role.HIDDEN, Role.ALIKE)
    }
    if sum(by_reason.values()) < FEW:
        return None
    return max(by_reason, key=by_reason.__getitem__)

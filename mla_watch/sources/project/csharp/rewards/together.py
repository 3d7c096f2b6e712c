"""Which rewards and endings run together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from tree_sitter import Node

from mla_watch.sources.project.csharp.scope import local_declaration
from mla_watch.sources.project.csharp.steps import Guard, Step, around
from mla_watch.sources.project.csharp.syntax import (
    bare,
    below,
    operator,
    part,
    parts,
    text,
)
from mla_watch.sources.project.csharp.values import value_of

from .requirements import requirements_of


def is_taken(guard: Guard) -> bool | None:
    """Whether the arm that a guard stands for is the one taken. None if that is known only at run time."""
    branch = guard.condition.parent
    value = value_of(guard.condition, guard.scope)
    if not (isinstance(value, bool) and branch and branch.type == "if_statement" and guard.arm.parent == branch):
        return None
    return value == (guard.arm == part(branch, "consequence"))


def settled_by_arguments(guard: Guard) -> bool | None:
    """As `is_taken`, but only where the arguments of a call decide. Saved fields may differ between objects."""
    is_local = all(local_declaration(name) for name in below(guard.condition, "identifier"))
    return is_taken(guard) if is_local else None


def _cases(step: Step) -> set[Node]:
    """The sections of a `switch` that a step is in. Their guard does not tell them apart."""
    return {outer for outer in around(step) if outer.type == "switch_section"}


def comes_with(step: Step, other: Step) -> bool:
    """Whether `step` runs whenever `other` does, minding the cases of a `switch` too."""
    return step.comes_with(other) and _cases(step) <= _cases(other)


def surely_comes_with(step: Step, other: Step) -> bool:
    """Whether `step` runs whenever `other` does, as each guard and case of it is also the other's."""
    return set(step.guards) <= set(other.guards) and _cases(step) <= _cases(other)


def always_ends(end: Step, reward: Step) -> bool:
    """Whether the episode ends whenever this reward is given. A second test counts only if the first settles it."""
    # In `Give(1, isLast: true)` the flag settles that it ends.
    open_guards = (guard for guard in end.guards if guard in reward.guards or not _is_passed_flag(guard))
    end = replace(end, guards=tuple(open_guards))
    if not comes_with(end, reward):
        return False
    if surely_comes_with(end, reward):
        return True
    known = {(text(each.condition), each.holds) for each in requirements_of(reward)}
    return all(_follows(each.condition, each.holds, known) for each in requirements_of(end) if not each.is_null_check)


def _is_passed_flag(guard: Guard) -> bool:
    """Whether a guard is a parameter whose argument lets the step run."""
    names = [local_declaration(name) for name in below(guard.condition, "identifier")] if guard.scope.bindings else []
    return bool(names) and all(name in guard.scope.bindings for name in names) and bool(is_taken(guard))


def _follows(condition: Node, holds: bool, known: set[tuple[str, bool]]) -> bool:
    """Whether a condition must have this outcome, given the `known` outcomes of others by their text."""
    condition = bare(condition)
    if (text(condition), holds) in known:
        return True
    if operator(condition) == "!":
        return _follows(parts(condition)[-1], not holds, known)
    is_choice = operator(condition) == ("||" if holds else "&&")
    return is_choice and any(_follows(side, holds, known) for side in parts(condition))


def _is_reward_for(reward: Step, end: Step) -> bool:
    """Whether a reward is given together with this ending.

    A reward that always comes belongs only to an ending that always does.
    """
    if reward.guards:
        return always_ends(end, reward)
    return all(map(_is_passed_flag, end.guards))


def is_always_rewarded(end: Step, rewards: Sequence[Step]) -> bool:
    """Whether one of these rewards comes with an ending every time. Not so in `if (won) AddReward(1); EndEpisode()`."""
    own = [reward for reward in rewards if _is_reward_for(reward, end)]
    if any(not surely_comes_with(end, reward) for reward in own):
        return True
    further = [[guard for guard in reward.guards if guard not in end.guards] for reward in own]
    return _covers([[guard for guard in guards if not is_taken(guard)] for guards in further])


def _covers(paths: list[list[Guard]]) -> bool:
    """Whether one of these lists of guards holds whatever happens, as both arms of each `if` are among them."""
    if not all(paths):
        return True
    arms: dict[Node, dict[Node, list[list[Guard]]]] = defaultdict(lambda: defaultdict(list))
    for *inner, outermost in paths:
        arms[outermost.condition][outermost.arm].append(inner)
    return any(sum(map(_covers, by_arm.values())) > 1 for by_arm in arms.values())

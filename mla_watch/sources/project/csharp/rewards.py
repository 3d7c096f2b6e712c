"""Lists the lines that give rewards and end episodes."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from tree_sitter import Node

from mla_watch.model.project.facts import RewardLine

from .code import Member
from .scope import Place, Scope, local_declaration
from .steps import Guard, Step, steps_of
from .syntax import (
    LOOPS,
    above,
    arguments,
    bare,
    below,
    called,
    initial_value,
    operator,
    part,
    parts,
    receiver,
    simple_name,
    text,
)
from .tags import live_methods, tags_in
from .types import resolve, type_of
from .values import value_of

GIVES: tuple[Any, ...] = ("AddReward", "SetReward", "AddGroupReward", "SetGroupReward")
ENDS = ("EndEpisode", "EndGroupEpisode")
EACH_STEP = re.compile(r"OnActionReceived|FixedUpdate|On\w+Stay(2D)?")
EACH_FRAME = ("Update", "LateUpdate")
EACH_DECISION = "CollectObservations"
TESTS_TYPE = ("TryGetComponent", "GetComponent")


def read_rewards(scope: Scope) -> tuple[RewardLine, ...]:
    """The lines that give a reward or end an episode, in every method of a script that may run."""
    traced = {}
    for method in live_methods(scope):
        body = part(method.node, "body")
        # A base class's method runs only if the one that overrides it calls it.
        if body and method.name != "Heuristic" and not _is_overridden(method, scope):
            traced[method] = steps_of(body, scope.inside(method))
    reached = {step.node for steps in traced.values() for step in steps if step.callers}
    lines: list[RewardLine] = []
    for method, all_steps in traced.items():
        steps = [step for step in all_steps if not _is_ruled_out(step)]
        # What the class calls itself is listed for each call, with the amount that is passed there.
        own = [step for step in steps if step.callers or step.node not in reached or _is_message(method)]
        lines += _lines(method.name, own, steps)
    return tuple(dict.fromkeys(lines))


def _is_overridden(method: Member, scope: Scope) -> bool:
    return scope.code.members(scope.runner, method.name)[0].owner is not method.owner


def _holds(guard: Guard) -> bool | None:
    """Whether the arm that a guard stands for is the one taken. None if that is known only at run time."""
    branch = guard.condition.parent
    value = value_of(guard.condition, guard.scope)
    if not (isinstance(value, bool) and branch and branch.type == "if_statement" and guard.arm.parent == branch):
        return None
    return value == (guard.arm == part(branch, "consequence"))


def _is_ruled_out(step: Step) -> bool:
    """Whether a reward or an ending cannot run, given the arguments that were passed, as in `Finish(won: false)`.

    Saved fields do not count, as they may differ from one object to the next.
    """
    return called(step.node) in (*GIVES, *ENDS) and any(
        all(local_declaration(name) for name in below(guard.condition, "identifier")) and _holds(guard) is False
        for guard in step.guards
    )


def _is_message(method: Member) -> bool:
    """Whether Unity or the package calls this method itself, on a contact, an action or an update."""
    return bool(re.fullmatch(r"On(Trigger|Collision|Action)\w+|(Fixed|Late)?Update", method.name))


def _lines(entry: str, own: list[Step], steps: list[Step]) -> Iterator[RewardLine]:
    """A line for each reward in `own`, and for each ending in it that has no reward.

    `own` holds some of the `steps` of the method `entry`.
    """
    rewards = [step for step in steps if _gives_reward(step)]
    ends = [step for step in steps if _ends_episode(step)]
    for step in filter(_gives_reward, own):
        yield _reward_line(step, entry, steps, ends)
    for end in filter(_ends_episode, own):
        if not any(_is_reward_for(reward, end) for reward in rewards):
            outer = next((caller for caller in end.callers if caller.guards), end)
            yield RewardLine(
                name=_name(end, entry),
                location=outer.scope.location(outer.node),
                call="EndEpisode",
                value=0,
                timing="event",
                ends_episode=True,
                agent=_agent(end),
            )


def _gives_reward(step: Step) -> bool:
    return step.is_opaque and called(step.node) in GIVES and bool(arguments(step.node))


def _ends_episode(step: Step) -> bool:
    return step.is_opaque and called(step.node) in ENDS


def _is_reward_for(reward: Step, end: Step) -> bool:
    """Whether a reward is given together with this ending.

    A reward that always comes belongs only to an ending that always does.
    """
    if reward.guards:
        return _comes_with(end, reward)
    return not end.guards


def _reward_line(step: Step, entry: str, steps: list[Step], ends: list[Step]) -> RewardLine:
    """Describes a reward call that the method `entry` reaches: its amount, timing and whether it ends an episode."""
    argument = arguments(step.node)[0]
    amount, place = _amount(argument, step.scope)
    value = value_of(argument, step.scope)
    ends_episode = any(_comes_with(end, step) for end in ends)
    field = _field(amount, place)
    field_value = value_of(_unsigned(amount), place) if field else None
    wiped = _wiped_by(step, steps)
    return RewardLine(
        name=_name(step, entry),
        location=place.location(amount),
        call=GIVES[GIVES.index(called(step.node))],
        value=float(value) if isinstance(value, int | float) else None,
        timing=_timing(step, entry, () if ends_episode else ends),
        ends_episode=ends_episode,
        agent=_agent(step),
        field=field,
        is_in_action=entry in ("OnActionReceived", EACH_DECISION),
        wipes=wiped.scope.location(wiped.node) if wiped else None,
        has_total=_adds_total(amount, place),
        field_value=field_value if isinstance(field_value, int | float) else None,
    )


def _around(step: Step) -> list[Node]:
    """The syntax nodes that enclose a step, and those that enclose the calls which led to it."""
    return [outer for call in (*step.callers, step) for outer in above(call.node)]


def _cases(step: Step) -> set[Node]:
    """The sections of a `switch` that a step is in. Their guard does not tell them apart."""
    return {outer for outer in _around(step) if outer.type == "switch_section"}


def _comes_with(step: Step, other: Step) -> bool:
    """Whether `step` runs whenever `other` does, minding the cases of a `switch` too."""
    return step.comes_with(other) and _cases(step) <= _cases(other)


def _surely_comes_with(step: Step, other: Step) -> bool:
    """Whether `step` runs whenever `other` does, as each guard and case of it is also the other's."""
    return set(step.guards) <= set(other.guards) and _cases(step) <= _cases(other)


def _wiped_by(step: Step, steps: list[Step]) -> Step | None:
    """The earlier `AddReward` that this `SetReward` overwrites before the episode can end, or the same for a group.

    None if there is none.
    """
    if not called(step.node).startswith("Set"):
        return None
    adding_call = called(step.node).replace("Set", "Add")
    position = next(index for index, other in enumerate(steps) if other is step)
    ends = []
    for earlier in reversed(steps[:position]):
        name = called(earlier.node)
        if name in ENDS:
            ends.append(earlier)
        elif name == adding_call and _surely_comes_with(step, earlier) and _target(earlier) == _target(step):
            may_end = any(_comes_with(end, earlier) or (earlier.guards and _comes_with(earlier, end)) for end in ends)
            given = arguments(earlier.node)
            if not may_end and given and value_of(given[0], earlier.scope) != 0:
                return earlier
    return None


def _target(step: Step) -> list[object]:
    """Identifies the object that a step is called on, so that two steps can be compared.

    A local variable may be another object in each call of its method.
    """
    calls = [call.node for call in (*step.callers, step)]
    objects: list[object] = []
    for index, call in enumerate(calls):
        name = receiver(part(call, "function"))
        if name and name.type not in ("this", "base"):
            objects.append((text(name), local_declaration(name), calls[:index]))
    return objects


def _adds_total(amount: Node, scope: Scope) -> bool:
    """Whether a reward's amount includes `GetCumulativeReward()`, and so pays the episode's total again.

    Taking the total away sets an episode's reward, and is right.
    """
    amount = bare(amount)
    if amount.type == "invocation_expression":
        owner = receiver(part(amount, "function"))
        return called(amount) == "GetCumulativeReward" and (not owner or owner.type in ("this", "base"))
    if amount.type == "identifier" and (declaration := local_declaration(amount)):
        first = None if scope.source.changes.get(text(amount)) else initial_value(declaration)
        return bool(first and _adds_total(first, scope))
    left = part(amount, "left")
    right = part(amount, "right")
    if amount.type != "binary_expression" or not (left and right):
        return False
    if operator(amount) == "+":
        return _adds_total(left, scope) or _adds_total(right, scope)
    # Less something computed, it may be the change in the total.
    other = value_of(right, scope)
    return (
        operator(amount) in ("-", "*", "/")
        and isinstance(other, int | float)
        and other > 0
        and _adds_total(left, scope)
    )


def _amount(node: Node, scope: Scope) -> Place:
    """The expression that states a reward's amount. Where a method only passes it on, it is the one in the call."""
    node = bare(node)
    declaration = local_declaration(node) if node.type == "identifier" else None
    binding = scope.bindings.get(declaration) if declaration else None
    if binding and binding.argument:
        return _amount(*binding.argument)
    return (node, scope)


def _unsigned(amount: Node) -> Node:
    """An amount without the sign in front of it."""
    if amount.type == "prefix_unary_expression":
        return parts(amount)[-1]
    return amount


def _field(amount: Node, scope: Scope) -> str:
    """The field of the Inspector that holds the amount. Empty if none does."""
    name = _unsigned(amount)
    found = resolve(name, scope)
    if found and simple_name(name) in (found[1].saved or {}):
        return simple_name(name)
    return ""


def _agent(step: Step) -> str:
    """The name of the class that a reward or an ending is called on. Empty if that is none of the user's."""
    target = receiver(part(step.node, "function"))
    if not target or target.type in ("this", "base"):
        return step.scope.runner.name
    kind = type_of(target, step.scope)
    return kind.name if kind and kind.declared else ""


def _timing(step: Step, entry: str, ends: Sequence[Step]) -> Literal["step", "steps", "frames", "event"]:
    """How often a reward line runs: on every physics step, on some steps, on rendered frames, or on an event."""
    if entry == EACH_DECISION:
        return "steps"
    if not EACH_STEP.fullmatch(entry):
        return "frames" if entry in EACH_FRAME else "event"
    is_in_loop = any(outer.type in LOOPS for outer in _around(step))
    is_always = all(_holds(guard) or _only_ending_skips(guard, step, ends) for guard in step.guards)
    if is_always and not is_in_loop and "Stay" not in entry:
        return "step"
    return "steps"


def _only_ending_skips(guard: Guard, step: Step, ends: Sequence[Step]) -> bool:
    """Whether a guard skips a reward only when the episode ends.

    As in `if (hasFallen) EndEpisode(); else AddReward(0.1f);`.
    """
    further = ([other.condition for other in end.guards if other not in step.guards] for end in ends)
    return [guard.condition] in further


def _name(step: Step, entry: str) -> str:
    """What to call a reward line: the tag or component that its nearest condition asks for, or else its method."""
    for guard in sorted(step.guards, key=lambda guard: (guard.scope.depth, guard.condition.start_byte), reverse=True):
        name = _asked_for(guard, step)
        if name:
            return name
    amount = _amount(arguments(step.node)[0], step.scope)[0] if arguments(step.node) else step.node
    method = next((outer for outer in above(amount) if outer.type == "method_declaration"), None)
    return text(part(method, "name")) or entry


def _asked_for(guard: Guard, step: Step) -> str:
    """The tags or components that must have been met for the step to run."""
    scope = guard.scope
    branch = guard.condition.parent
    if branch and branch.type == "switch_statement":
        section = next((outer for outer in _around(step) if outer.parent == guard.arm), None)
        cases = [parts(case)[0] for case in parts(section, "constant_pattern")]
        named = (value_of(case, scope) for case in cases if case in tags_in(branch, scope))
        return str(next(named, None) or "")
    # In an `else`, or after a test that returns, the condition does not hold. So only what it denies was met.
    denied = guard.arm != part(branch, "consequence")
    values = [value_of(tag, scope) for tag in tags_in(guard.condition, scope) if _is_denied(tag, branch) == denied]
    tags = [value for value in values if isinstance(value, str)]
    types = []
    for call in below(guard.condition, "invocation_expression"):
        if called(call) in TESTS_TYPE and _is_denied(call, branch) == denied:
            typed = below(call, "type_argument_list", "declaration_expression")
            types += [text(parts(node)[0]) for node in typed if parts(node)]
    return " or ".join(dict.fromkeys(tags or [name for name in types if name != "var"]))


def _is_denied(test: Node, branch: Node | None) -> bool:
    """Whether a test is negated within the condition of a branch.

    Only what stands around the test counts: `hit != null && hit.CompareTag("Goal")` denies no tag.
    """
    return sum(map(_denies, above(test, branch))) % 2 == 1


def _denies(node: Node) -> bool:
    """Whether an expression negates what is in it, as `!`, `== null` and `is false` do."""
    if node.type == "binary_expression" and operator(node) in ("==", "!="):
        return (operator(node) == "==") == any(text(side) in ("null", "false") for side in parts(node))
    is_not = node.type == "prefix_unary_expression" and operator(node) == "!"
    return is_not or text(part(node, "pattern")) in ("null", "false")

"""Lists the lines that give rewards and end episodes."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from tree_sitter import Node

from mla_watch.model.project.facts import RewardLine

from .code import Member
from .scope import Scope, local_declaration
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
EACH_STEP, EACH_FRAME = re.compile(r"OnActionReceived|FixedUpdate|On\w+Stay(2D)?"), ("Update", "LateUpdate")
EACH_DECISION = "CollectObservations"
TESTS_TYPE = ("TryGetComponent", "GetComponent")


def read_rewards(scope: Scope) -> tuple[RewardLine, ...]:
    methods = [each for each in live_methods(scope) if text(part(each.node, "name")) != "Heuristic"]
    # A base class's method runs only if the one that overrides it calls it.
    methods = [each for each in methods if not _is_overridden(each, scope)]
    traced = {each: steps_of(body, scope.inside(each)) for each in methods if (body := part(each.node, "body"))}
    reached = {step.node for steps in traced.values() for step in steps if step.callers}
    traced = {method: [each for each in steps if not _is_ruled_out(each)] for method, steps in traced.items()}
    found: list[RewardLine] = []
    for method, steps in traced.items():
        # What the class calls itself is listed for each call, with the amount that is passed there.
        own = [each for each in steps if each.callers or each.node not in reached or _is_message(method)]
        found += _lines(text(part(method.node, "name")), own, steps)
    return tuple(dict.fromkeys(found))


def _is_overridden(method: Member, scope: Scope) -> bool:
    return scope.code.members(scope.runner, text(part(method.node, "name")))[0].owner is not method.owner


def _holds(guard: Guard) -> bool | None:
    """Whether its arm is the one that is taken. None if that is known only at run time."""
    branch, value = guard.condition.parent, value_of(guard.condition, guard.scope)
    if not (isinstance(value, bool) and branch and branch.type == "if_statement" and guard.arm.parent == branch):
        return None
    return value == (guard.arm == part(branch, "consequence"))


def _is_ruled_out(step: Step) -> bool:
    """By what was passed, as in `Finish(won: false)`. A saved field may differ from one object to the next."""
    return called(step.node) in (*GIVES, *ENDS) and any(
        all(local_declaration(each) for each in below(guard.condition, "identifier")) and _holds(guard) is False
        for guard in step.guards
    )


def _is_message(method: Member) -> bool:
    return bool(re.fullmatch(r"On(Trigger|Collision|Action)\w+|(Fixed|Late)?Update", text(part(method.node, "name"))))


def _lines(entry: str, own: list[Step], steps: list[Step]) -> Iterator[RewardLine]:
    gives = [each for each in steps if each.is_opaque and called(each.node) in GIVES and arguments(each.node)]
    ends = [each for each in steps if each.is_opaque and called(each.node) in ENDS]
    for step in (each for each in own if any(each is one for one in gives)):
        amount, place = _amount(arguments(step.node)[0], step.scope)
        value = value_of(arguments(step.node)[0], step.scope)
        ends_episode, field = any(_comes_with(each, step) for each in ends), _field(amount, place)
        number = None if value is None or isinstance(value, str) else float(value)
        wiped = _wiped_by(step, steps)
        yield RewardLine(
            name=_name(step, entry),
            location=place.location(amount),
            call=GIVES[GIVES.index(called(step.node))],
            value=number,
            timing=_timing(step, entry, () if ends_episode else ends),
            ends_episode=ends_episode,
            agent=_agent(step),
            field=field,
            is_in_action=entry in ("OnActionReceived", EACH_DECISION),
            wipes=wiped.scope.location(wiped.node) if wiped else None,
            has_total=_adds_total(amount, place),
            field_value=held if field and isinstance(held := value_of(_unsigned(amount), place), int | float) else None,
        )
    for step in (each for each in own if any(each is one for one in ends)):
        if not any((each.guards and _comes_with(step, each)) or not (step.guards or each.guards) for each in gives):
            outer = next((each for each in step.callers if each.guards), step)
            location = outer.scope.location(outer.node)
            yield RewardLine(_name(step, entry), location, "EndEpisode", 0, "event", True, _agent(step))


def _cases(step: Step) -> set[Node]:
    """All cases of a `switch` have one guard."""
    return {outer for each in (*step.callers, step) for outer in above(each.node) if outer.type == "switch_section"}


def _comes_with(step: Step, other: Step) -> bool:
    return step.comes_with(other) and _cases(step) <= _cases(other)


def _surely_comes_with(step: Step, other: Step) -> bool:
    return set(step.guards) <= set(other.guards) and _cases(step) <= _cases(other)


def _wiped_by(step: Step, steps: list[Step]) -> Step | None:
    """A reward that never arrives, as this call follows it before the episode can end."""
    if not called(step.node).startswith("Set"):
        return None
    adds, ends = called(step.node).replace("Set", "Add"), []
    for each in reversed(steps[: next(index for index, one in enumerate(steps) if one is step)]):
        if called(each.node) in ENDS:
            ends.append(each)
        elif called(each.node) == adds and _surely_comes_with(step, each) and _target(each) == _target(step):
            may_end = any(_comes_with(end, each) or (each.guards and _comes_with(each, end)) for end in ends)
            if not may_end and arguments(each.node) and value_of(arguments(each.node)[0], each.scope) != 0:
                return each
    return None


def _target(step: Step) -> list[object]:
    """Which object it is called on. A local variable may be another one in each call of its method."""
    calls = (*step.callers, step)
    named = [(index, receiver(part(each.node, "function"))) for index, each in enumerate(calls)]
    return [
        (text(name), local_declaration(name), [each.node for each in calls[:index]])
        for index, name in named
        if name and name.type not in ("this", "base")
    ]


def _adds_total(amount: Node, scope: Scope) -> bool:
    """Taking the total away is a way to set an episode's reward, and is right."""
    amount = bare(amount)
    if amount.type == "invocation_expression":
        owner = receiver(part(amount, "function"))
        return called(amount) == "GetCumulativeReward" and (not owner or owner.type in ("this", "base"))
    if amount.type == "identifier" and (declaration := local_declaration(amount)):
        first = None if scope.source.changes.get(text(amount)) else initial_value(declaration)
        return bool(first and _adds_total(first, scope))
    left, right = part(amount, "left"), part(amount, "right")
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


def _amount(node: Node, scope: Scope) -> tuple[Node, Scope]:
    """Where a method only passes the amount on, it is the one in the call."""
    declaration = local_declaration(node) if (node := bare(node)).type == "identifier" else None
    binding = scope.bindings.get(declaration) if declaration else None
    return _amount(*binding.argument) if binding and binding.argument else (node, scope)


def _unsigned(amount: Node) -> Node:
    return parts(amount)[-1] if amount.type == "prefix_unary_expression" else amount


def _field(amount: Node, scope: Scope) -> str:
    name = _unsigned(amount)
    found = resolve(name, scope)
    return simple_name(name) if found and simple_name(name) in (found[1].saved or {}) else ""


def _agent(step: Step) -> str:
    target = receiver(part(step.node, "function"))
    if not target or target.type in ("this", "base"):
        return step.scope.runner.name
    return kind.name if (kind := type_of(target, step.scope)) and kind.declared else ""


def _timing(step: Step, entry: str, ends: Sequence[Step]) -> Literal["step", "steps", "frames", "event"]:
    if entry == EACH_DECISION:
        return "steps"
    if not EACH_STEP.fullmatch(entry):
        return "frames" if entry in EACH_FRAME else "event"
    is_in_loop = any(outer.type in LOOPS for each in (*step.callers, step) for outer in above(each.node))
    is_always = all(_holds(guard) or _only_ending_skips(guard, step, ends) for guard in step.guards)
    return "step" if is_always and not is_in_loop and "Stay" not in entry else "steps"


def _only_ending_skips(guard: Guard, step: Step, ends: Sequence[Step]) -> bool:
    """As in `if (hasFallen) EndEpisode(); else AddReward(0.1f);`."""
    others = ([each for each in end.guards if each not in step.guards] for end in ends)
    return any([each.condition for each in guards] == [guard.condition] for guards in others)


def _name(step: Step, entry: str) -> str:
    """The tag or the component that its nearest condition asks for, or else the method that it stands in."""
    for guard in sorted(step.guards, key=lambda each: (each.scope.depth, each.condition.start_byte), reverse=True):
        if name := _asked_for(guard.condition, guard.arm, step, guard.scope):
            return name
    amount = _amount(arguments(step.node)[0], step.scope)[0] if arguments(step.node) else step.node
    method = next((each for each in above(amount) if each.type == "method_declaration"), None)
    return text(part(method, "name")) or entry


def _asked_for(condition: Node, arm: Node, step: Step, scope: Scope) -> str:
    branch = condition.parent
    if branch and branch.type == "switch_statement":
        inside = [each for one in (*step.callers, step) for each in above(one.node) if each.parent == arm]
        cases = [parts(each)[0] for section in inside[:1] for each in parts(section, "constant_pattern")]
        named = (value_of(each, scope) for each in cases if each in tags_in(branch, scope))
        return str(next(named, None) or "")
    # In an `else`, or after a test that returns, the condition does not hold. So only what it denies was met.
    denied = arm != part(branch, "consequence")
    met = (each for each in tags_in(condition, scope) if _is_denied(each, branch) == denied)
    tags = [tag for each in met if isinstance(tag := value_of(each, scope), str)]
    tests = (each for each in below(condition, "invocation_expression") if called(each) in TESTS_TYPE)
    tests = (each for each in tests if _is_denied(each, branch) == denied)
    typed = (one for each in tests for one in below(each, "type_argument_list", "declaration_expression"))
    types = [text(parts(each)[0]) for each in typed if parts(each)]
    return " or ".join(dict.fromkeys(tags or [each for each in types if each != "var"]))


def _is_denied(test: Node, branch: Node | None) -> bool:
    """Only what stands around the test counts: `hit != null && hit.CompareTag("Goal")` denies no tag."""
    return sum(map(_denies, above(test, branch))) % 2 == 1


def _denies(node: Node) -> bool:
    if node.type == "binary_expression" and operator(node) in ("==", "!="):
        return (operator(node) == "==") == any(text(each) in ("null", "false") for each in parts(node))
    is_not = node.type == "prefix_unary_expression" and operator(node) == "!"
    return is_not or text(part(node, "pattern")) in ("null", "false")

"""Lists the lines that give rewards and end episodes."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from tree_sitter import Node

from mla_watch.unity_project.facts import RewardLine

from .code import Member
from .scope import Scope, local_declaration
from .steps import Step, steps_of
from .syntax import LOOPS, above, arguments, bare, below, called, part, parts, receiver, simple_name, text
from .tags import live_methods, tags_in
from .types import resolve, type_of
from .values import value_of

GIVES: tuple[Any, ...] = ("AddReward", "SetReward", "AddGroupReward", "SetGroupReward")
ENDS = ("EndEpisode", "EndGroupEpisode")
EACH_STEP, EACH_FRAME = re.compile(r"OnActionReceived|FixedUpdate|On\w+Stay(2D)?"), ("Update", "LateUpdate")
TESTS_TYPE = ("TryGetComponent", "GetComponent")


def read_rewards(scope: Scope) -> tuple[RewardLine, ...]:
    methods = [each for each in live_methods(scope) if text(part(each.node, "name")) != "Heuristic"]
    # A base class's method runs only if the one that overrides it calls it.
    methods = [each for each in methods if not _is_overridden(each, scope)]
    traced = {each: steps_of(body, scope.inside(each)) for each in methods if (body := part(each.node, "body"))}
    reached = {step.node for steps in traced.values() for step in steps if step.callers}
    found: list[RewardLine] = []
    for method, steps in traced.items():
        # What the class calls itself is listed for each call, with the amount that is passed there.
        own = [each for each in steps if each.callers or each.node not in reached or _is_message(method)]
        found += _lines(text(part(method.node, "name")), own, steps)
    return tuple(dict.fromkeys(found))


def _is_overridden(method: Member, scope: Scope) -> bool:
    return scope.code.members(scope.runner, text(part(method.node, "name")))[0].owner is not method.owner


def _is_message(method: Member) -> bool:
    return bool(re.fullmatch(r"On(Trigger|Collision|Action)\w+|(Fixed|Late)?Update", text(part(method.node, "name"))))


def _lines(entry: str, own: list[Step], steps: list[Step]) -> Iterator[RewardLine]:
    gives = [each for each in steps if each.is_opaque and called(each.node) in GIVES and arguments(each.node)]
    ends = [each for each in steps if each.is_opaque and called(each.node) in ENDS]
    for step in (each for each in own if any(each is one for one in gives)):
        amount, place = _amount(arguments(step.node)[0], step.scope)
        value = value_of(arguments(step.node)[0], step.scope)
        earlier = (
            each for each in gives[: gives.index(step)] if each.comes_with(step) and _agent(each) == _agent(step)
        )
        wiped = next((each for each in earlier if called(each.node) == called(step.node).replace("Set", "Add")), None)
        yield RewardLine(
            name=_name(step, entry),
            location=place.location(amount),
            call=GIVES[GIVES.index(called(step.node))],
            value=None if value is None or isinstance(value, str) else float(value),
            timing=_timing(step, entry),
            ends_episode=any(each.comes_with(step) for each in ends),
            agent=_agent(step),
            field=_field(amount, place),
            is_in_action=entry == "OnActionReceived",
            wipes=wiped.scope.location(wiped.node) if wiped and called(step.node).startswith("Set") else None,
            has_total="GetCumulativeReward" in text(amount),
        )
    for step in (each for each in own if any(each is one for one in ends)):
        if not any((each.guards and step.comes_with(each)) or not (step.guards or each.guards) for each in gives):
            outer = next((each for each in step.callers if each.guards), step)
            location = outer.scope.location(outer.node)
            yield RewardLine(_name(step, entry), location, "EndEpisode", 0, "event", True, _agent(step))


def _amount(node: Node, scope: Scope) -> tuple[Node, Scope]:
    """Where a method only passes the amount on, it is the one in the call."""
    declaration = local_declaration(node) if (node := bare(node)).type == "identifier" else None
    binding = scope.bindings.get(declaration) if declaration else None
    return _amount(*binding.argument) if binding and binding.argument else (node, scope)


def _field(amount: Node, scope: Scope) -> str:
    name = parts(amount)[-1] if amount.type == "prefix_unary_expression" else amount
    found = resolve(name, scope)
    return simple_name(name) if found and simple_name(name) in (found[1].saved or {}) else ""


def _agent(step: Step) -> str:
    target = receiver(part(step.node, "function"))
    if not target or target.type in ("this", "base"):
        return step.scope.runner.name
    return kind.name if (kind := type_of(target, step.scope)) and kind.declared else ""


def _timing(step: Step, entry: str) -> Literal["step", "steps", "frames", "event"]:
    if not EACH_STEP.fullmatch(entry):
        return "frames" if entry in EACH_FRAME else "event"
    is_in_loop = any(outer.type in LOOPS for each in (*step.callers, step) for outer in above(each.node))
    return "steps" if step.guards or is_in_loop or "Stay" in entry else "step"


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
    # In an `else`, or after a test that returns, the condition does not hold. With a `!` it is the other way round.
    is_denied = "!" in text(condition)
    if (arm == part(branch, "consequence")) == is_denied:
        return ""
    tags = [tag for each in tags_in(condition, scope) if isinstance(tag := value_of(each, scope), str)]
    tests = (each for each in below(condition, "invocation_expression") if called(each) in TESTS_TYPE)
    typed = (one for each in tests for one in below(each, "type_argument_list", "declaration_expression"))
    types = [text(parts(each)[0]) for each in typed if parts(each)]
    return " or ".join(dict.fromkeys(tags or [each for each in types if each != "var"]))

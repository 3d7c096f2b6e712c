"""Lists what `CollectObservations` adds, by following it statement by statement."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tree_sitter import Node

from mla_watch.model.location import Location
from mla_watch.model.project.facts import Observation, Observations

from .conditions import usual_outcome
from .labels import label, primary
from .loops import MOST_ROUNDS, rounds
from .scope import Scope, declared_name
from .syntax import FUNCTIONS, LOOPS, arguments, bare, below, called, part, parts, receiver, simple_name, text, uses
from .types import enter, parameters, type_of
from .unity_types import COMPONENTS, PARTS, SCALAR
from .values import enum_values, shape_of, value_of, whole_number

JUMPS = ("return_statement", "break_statement", "continue_statement", "goto_statement", "throw_statement")
STATEMENTS = ("statement", "block")
MOST_STATEMENTS = 50_000
ONLY_READ = ("ObservationSize", "GetName", "GetObservationSpec")


@dataclass(frozen=True)
class Added:
    observation: Observation
    # A constant that stands in for a value, as in the `else` of a null check.
    is_filler: bool = False


@dataclass(frozen=True)
class Path:
    """One way through some statements. `end` is the jump that leaves them, or `unknown` where counting failed."""

    added: tuple[Added, ...] = ()
    end: str = ""
    location: Location | None = None

    def then(self, rest: "Path") -> "Path":
        return self if self.end else replace(rest, added=self.added + rest.added)


def read_observations(scope: Scope, has_sensor: bool) -> Observations:
    """With Space Size 0, Unity passes null for the sensor."""
    methods = [each for each in scope.code.members(scope.runner, "CollectObservations") if len(parameters(each)) == 1]
    if not methods or "override" not in methods[0].modifiers:
        # It may be in a part that was not understood, or from before the method had a parameter.
        sources = scope.code.sources_of(scope.runner)
        is_hidden = any(each.root.has_error and "CollectObservations" in text(each.root) for each in sources)
        return Observations(count=None if is_hidden or scope.code.members(scope.runner, "CollectObservations") else 0)
    method = methods[0]
    location = method.source.location(part(method.node, "name") or method.node)
    if method.node.has_error or not (body := part(method.node, "body")):
        return Observations(location=location)
    sensor = declared_name(parameters(method)[0])
    if not has_sensor and re.search(rf"\b{re.escape(sensor)}\s*(\?|[!=]=|is\b)", text(body)):
        return Observations(count=0, location=location)
    path = _Counter(sensor, [MOST_STATEMENTS]).run([body], scope.inside(method))
    known = tuple(each.observation for each in path.added)
    is_known = path.end not in ("unknown", "throw_statement")
    return Observations(known, len(known), location) if is_known else Observations(known, None, path.location)


@dataclass(frozen=True)
class _Counter:
    # The name that the sensor has in this method.
    sensor: str
    statements_left: list[int]
    is_in_loop: bool = False

    def run(self, statements: Sequence[Node], scope: Scope) -> Path:
        added: list[Added] = []
        for index, node in enumerate(statements):
            self.statements_left[0] -= 1
            if self.statements_left[0] < 0 or self._is_left_to_compiler(statements, index):
                return Path(tuple(added), "unknown", scope.location(node))
            if node.type == "block":
                return Path(tuple(added)).then(self.run([*node.named_children, *statements[index + 1 :]], scope))
            if node.type == "if_statement" and self._jumps(node):
                return Path(tuple(added)).then(self._branch(node, statements[index + 1 :], scope))
            step = self._statement(node, scope)
            added += step.added
            if step.end:
                return replace(step, added=tuple(added))
        return Path(tuple(added))

    def _is_left_to_compiler(self, statements: Sequence[Node], index: int) -> bool:
        """Which side of an `#if` is compiled is not known."""
        if not statements[index].type.startswith("preproc_if"):
            return False
        for each in statements[index + 1 :]:
            if each.type == "preproc_endif":
                break
            if self.sensor in text(each):
                return True
        return False

    def _jumps(self, node: Node) -> bool:
        """Whether it may skip what follows it."""
        leaving = below(node, *JUMPS, skip=(*FUNCTIONS, *LOOPS, "switch_statement"))
        return any(leaving) or any(below(node, "return_statement", skip=FUNCTIONS))

    def _statement(self, node: Node, scope: Scope) -> Path:
        if node.type in JUMPS and not uses(node, self.sensor):
            return Path(end=node.type, location=scope.location(node))
        if not _may_add(node, self.sensor):
            return Path()
        path = None
        if node.type == "if_statement":
            path = self._branch(node, [], scope)
        elif node.type == "switch_statement":
            path = self._switch(node, scope)
        elif node.type in LOOPS:
            path = self._loop(node, scope)
        elif node.type in ("try_statement", "using_statement") and (body := part(node, "body")):
            path = self.run([body], scope) if len(uses(body, self.sensor)) == len(uses(node, self.sensor)) else None
        elif node.type in ("expression_statement", "arrow_expression_clause"):
            path = self._call(parts(node)[0], scope)
        return path or Path(end="unknown", location=scope.location(node))

    def _branch(self, node: Node, rest: Sequence[Node], scope: Scope) -> Path:
        condition, unknown = part(node, "condition"), Path(end="unknown", location=scope.location(node))
        arms = [[*filter(None, [part(node, name)]), *rest] for name in ("consequence", "alternative")]
        if not condition or any(uses(each, self.sensor) for each in below(condition, "argument")):
            return unknown
        if isinstance(known := value_of(condition, scope), bool):
            return self.run(arms[not known], scope)
        paths = [self.run(arm, scope) for arm in arms]
        if merged := _merged(paths, label(condition, scope)):
            return merged
        # In a loop, a test tells the items apart. Elsewhere an arm that adds nothing is a guard, and is not the rule.
        if self.is_in_loop:
            return unknown
        usual = usual_outcome(condition, scope)
        for path, other, is_usual in ((paths[0], paths[1], usual is True), (paths[1], paths[0], usual is False)):
            is_guard = is_usual or other.end in ("return_statement", "throw_statement")
            if is_guard and not other.added and other.end != "unknown":
                return path
        return unknown

    def _switch(self, node: Node, scope: Scope) -> Path | None:
        sections = parts(part(node, "body"), "switch_section")
        value, paths, default = value_of(part(node, "value"), scope), [], None
        for index, section in enumerate(sections):
            labels = [each for each in parts(section) if not each.type.endswith(STATEMENTS)]
            # A section with no statements shares those of the next.
            statements = [one for each in sections[index:] for one in parts(each) if one.type.endswith(STATEMENTS)]
            path = self.run(statements, scope)
            paths.append(path := replace(path, end="") if path.end == "break_statement" else path)
            cases = [value_of(parts(each)[0], scope) if each.type == "constant_pattern" else None for each in labels]
            if value is not None and cases == [value]:
                return path
            value, default = (None if None in cases else value), (default if labels else path)
        if value is not None:
            return default or Path()
        kind = type_of(part(node, "value"), scope)
        has_every_case = default or (kind and kind.declared and len(kind.declared.members) == len(sections))
        return _merged(paths, label(part(node, "value") or node, scope)) if has_every_case else None

    def _loop(self, node: Node, scope: Scope) -> Path | None:
        if (scopes := rounds(node, scope)) is None or not (body := part(node, "body")):
            return None
        each_round = []
        for inside in scopes:
            each_round.append(path := replace(self, is_in_loop=True).run([body], inside))
            if path.end not in ("", "continue_statement"):
                break
        last = each_round[-1] if each_round else Path()
        end = "" if last.end in ("continue_statement", "break_statement") else last.end
        return Path(_numbered([path.added for path in each_round]), end, last.location)

    def _call(self, node: Node, scope: Scope) -> Path | None:
        call = parts(node)[-1] if node.type == "conditional_access_expression" else node
        if call.type != "invocation_expression" or len(uses(node, self.sensor)) != 1:
            return None
        target, given = receiver(part(call, "function")), arguments(call)
        if text(target) == self.sensor:
            added = _added_by(called(call), given, scope)
            location = scope.location(call)
            return None if added is None else Path(tuple(Added(Observation(a, location), b) for a, b in added))
        if entered := enter(call, scope):
            body, inside = entered
            for parameter, binding in inside.bindings.items():
                if binding.argument and binding.argument[0] in given and text(binding.argument[0]) == self.sensor:
                    path = replace(self, sensor=declared_name(parameter)).run([body], inside)
                    return replace(path, end="") if path.end == "return_statement" else path
        # The package's own method adds nothing.
        is_packages = target and target.type == "base" and called(call) == "CollectObservations"
        inherits = any(each.owner is not scope.owner for each in scope.code.members(scope.owner, called(call)))
        return Path() if is_packages and not inherits else None


def _may_add(statement: Node, sensor: str) -> bool:
    """A local function with a sensor of its own adds where it is called."""
    if sensor in map(declared_name, parts(part(statement, "parameters"))):
        return False
    return any(simple_name(each.parent) not in ONLY_READ for each in uses(statement, sensor))


def _merged(paths: Sequence[Path], condition: str) -> Path | None:
    """One path for arms that add as many values each."""
    # With the rest of the method counted into each arm, a return is as good as reaching its end.
    ends = {path.end for path in paths}
    if len({len(path.added) for path in paths}) != 1 or (ends & {"unknown", "break_statement"} and len(ends) > 1):
        return None
    added = []
    for choices in zip(*(path.added for path in paths), strict=True):
        real = list(dict.fromkeys(each.observation for each in choices if not each.is_filler))
        names = list(dict.fromkeys(each.expression for each in real))
        if not real and len({each.observation.expression for each in choices}) == 1:
            added.append(choices[0])
        else:
            first = real[0] if real else choices[0].observation
            added.append(Added(replace(first, expression=" or ".join(names) or condition)))
    return Path(tuple(added), ends.pop() if len(ends) == 1 else "", paths[0].location)


def _numbered(each_round: Sequence[tuple[Added, ...]]) -> tuple[Added, ...]:
    """A variable of the loop's body has one name in every round, so the round is added to it."""
    first, second = ({each.observation for each in added} for added in (*each_round, (), ())[:2])
    repeated, found = first & second, []
    for number, added in enumerate(each_round):
        for each in added:
            seen = each.observation
            is_repeated = seen in repeated and not each.is_filler
            found.append(Added(replace(seen, expression=f"{seen.expression} #{number}")) if is_repeated else each)
    return tuple(found)


def _added_by(method: str, given: Sequence[Node], scope: Scope) -> list[tuple[str, bool]] | None:
    """The name of each value, and whether it is a constant."""
    if method == "AddOneHotObservation" and len(given) == 2:
        size = whole_number(given[1], scope)
        if size is None or size > MOST_ROUNDS:
            return None
        subject = part(bare(given[0]), "value") or given[0]
        names = _enum_names(subject, scope)
        return [(f"{primary(subject, scope)} == {names.get(index, index)}", False) for index in range(size)]
    if method != "AddObservation" or len(given) != 1 or not (kind := type_of(node := bare(given[0]), scope)):
        return None
    name = scope.code.lineage(kind.declared)[1] if kind.declared else kind.name
    # An object of Unity's becomes a bool: whether it exists.
    if name in (SCALAR, "GameObject", *COMPONENTS):
        return [(label(node, scope), node.type.endswith("_literal") or text(node).lstrip("-").rstrip("f").isdecimal())]
    if name in PARTS:
        if node.type == "object_creation_expression" and len(values := arguments(node)) == len(PARTS[name]):
            return [(label(each, scope), each.type.endswith("_literal")) for each in values]
        is_filler = text(node).endswith((".zero", ".identity"))
        return [(f"{primary(node, scope)}.{axis}", is_filler) for axis in PARTS[name]]
    if kind.item and (shape := shape_of(node, scope)) and shape[0] <= MOST_ROUNDS:
        is_filler = node.type == "array_creation_expression" and not parts(node, "initializer_expression")
        listed = [one for each in parts(node, "initializer_expression") for one in parts(each)]
        names_listed = [label(each, scope) for each in listed]
        return [(each, is_filler) for each in names_listed or (f"{primary(node, scope)}[{n}]" for n in range(shape[0]))]
    return None


def _enum_names(node: Node, scope: Scope) -> dict[int | None, str]:
    kind = type_of(node, scope)
    if not (kind and kind.declared and kind.declared.is_enum and kind.declared.members):
        return {}
    member = next(iter(kind.declared.members.values()))[0]
    return {value: name for name, value in enum_values(member, scope.inside(member, kind.declared)).items()}

"""The parsed C# as a check sees it."""

import subprocess
import sys
from pathlib import Path

from mla_watch.model.finding import Finding, Subject
from mla_watch.model.location import Location
from mla_watch.model.project.code import ScriptCode
from mla_watch.model.words import in_full, quoted
from mla_watch.rules.catalog import all_rules
from mla_watch.rules.project.declaring import project_rule
from mla_watch.sources.project.reader import parse_project
from mla_watch.verdict.project import findings_on_project, with_lint
from tests.support.unity import UnityProject, agent_source

SCRIPT = "Assets/Scripts/CarAgent.cs"
MEMBERS = "public float push = 1; Rigidbody rb; void Go(float by) { if (by > 0) rb.AddForce(Vector3.up * by); }"


def parsed(act="Go(push);"):
    project = UnityProject()
    project.script("public class Vehicle : Agent { protected virtual void Honk() { } }", "Vehicle")
    project.agent(agent_source(act=act, members=MEMBERS, base="Vehicle"), fields="  push: 2.5\n", size=0)
    return parse_project(Path())


def test_a_script_has_its_classes_methods_and_saved_fields():
    (code,) = parsed().code.values()
    assert (code.class_names, code.is_agent, code.saved_fields["push"]) == (("CarAgent", "Vehicle"), True, "2.5")
    inherited = code.method("Honk")
    assert (inherited.class_name, inherited.modifiers) == ("Vehicle", {"protected", "virtual"})
    assert (code.method("Update"), code.calls_from("Update")) == (None, ())


def test_calls_are_followed_with_their_types_and_the_values_of_the_scene():
    (code,) = parsed().code.values()
    own, unitys = code.calls_from("OnActionReceived")
    assert (own.name, own.is_followed, own.conditions, own.location) == ("Go", True, (), Location(SCRIPT, 12))
    assert (unitys.name, unitys.is_followed, unitys.receiver.type) == ("AddForce", False, "Rigidbody")
    (force,) = unitys.arguments
    amount = force.part("right")
    assert (force.type, amount.type, amount.value, amount.parent) == ("Vector3", "number", 2.5, force)
    assert [(test.text, test.value) for test in unitys.conditions] == [("by > 0", True)]


def test_syntax_can_be_searched():
    (code,) = parsed("speed = Guess();").code.values()
    (assignment,) = code.method("OnActionReceived").syntax.find("assignment_expression")
    assert [(child.kind, child.name, child.value, child.type) for child in assignment.children] == [
        ("identifier", "speed", None, None),
        ("invocation_expression", "Guess", None, None),
    ]


def test_a_rule_that_names_the_code_is_run_once_and_stored_with_the_agent(monkeypatch):
    @project_rule("project-example")
    def example(code: ScriptCode):
        for call in code.calls_from("OnActionReceived"):
            if call.name == "AddForce":
                yield Finding("warning", quoted(call.syntax.text, "A force"), "", location=call.location)

    monkeypatch.setitem(all_rules(), example.id, example)
    project = parsed()
    (finding,) = findings_on_project(project)
    assert (finding.rule, finding.about) == (example.id, Subject("agent", "CarAgent"))
    assert in_full(finding.message) == "rb.AddForce(Vector3.up * by)"
    assert with_lint(project, warns=True).agents[0].linted.warnings == (finding,)
    assert findings_on_project(parsed(act="")) == []


def test_the_catalog_loads_no_parser():
    program = "import sys; from mla_watch.rules.catalog import all_rules; all_rules(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "mla_watch.rules.project.tags" in modules
    assert [name for name in modules if name.startswith(("tree_sitter", "mla_watch.sources.project"))] == []

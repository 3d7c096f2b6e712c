"""`lint` gives no clean result for an agent that it could not read."""

from pathlib import Path

import pytest

from tests.support import cli
from tests.support.unity import GameObject, Instance, UnityProject, agent_source, behavior, requester

SOURCE = agent_source("sensor.AddObservation(transform.position);")
POINTER = b"version https://git-lfs.github.com/spec/v1\n"


@pytest.fixture
def project():
    """Two agents in the scene in use, one in another scene, and a script of a plugin."""
    project = UnityProject().agent(SOURCE, scene="Old")
    project.script(SOURCE.replace("CarAgent", "Vehicle"), "Vehicle")
    truck = project.script("public class Truck : Vehicle { }", "Truck")
    prefab = project.asset("Truck.prefab", GameObject("Truck", behavior(), (truck, ""), requester()))
    car = GameObject("Car", behavior(), (project.script(SOURCE), ""), requester())
    project.asset("Scenes/Main.unity", car, Instance(prefab))
    project.script("public class Plugin { }", "Plugin")
    project.build("Main")
    assert "No problems found." in cli.run("lint").out
    return project


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("Scenes/Main.unity", POINTER),
        ("Scenes/Main.unity", b"\0\0binary"),
        ("Truck.prefab", POINTER),
        ("Scripts/CarAgent.cs", POINTER),
        ("Scripts/CarAgent.cs", SOURCE.replace("position)", "position +)").encode()),
        ("Scripts/Truck.cs", POINTER),
        ("Scripts/Vehicle.cs", POINTER),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unread_file_of_an_agent_is_an_error(project, path, content):
    Path("Assets", path).write_bytes(content)
    done = cli.run("lint")
    assert done.code == 2
    assert path in done.err
    assert "No problems found" not in done.out
    assert cli.run("lint", "--json").code == 2


@pytest.mark.parametrize("path", ["Scenes/Old.unity", "Scripts/Plugin.cs"])
def test_an_unread_file_that_is_not_in_use_is_only_named(project, path):
    Path("Assets", path).write_bytes(POINTER)
    done = cli.run("lint")
    assert done.code == 0
    assert f"Not read: Assets/{path}" in done.out


def test_a_scene_that_is_named_is_in_use(project):
    Path("Assets/Scenes/Old.unity").write_bytes(POINTER)
    assert cli.run("lint", "--scene=Old", "--scene=Main").code == 2

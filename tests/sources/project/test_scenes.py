import random
import shutil
from pathlib import Path

import pytest

from tests.support import cli
from tests.support.unity import GameObject, Instance, UnityProject, agent_source, behavior, rays, requester

SOURCE = agent_source("sensor.AddObservation(transform.position);")
SIZE = "m_BrainParameters.VectorObservationSize"


@pytest.fixture
def project():
    return UnityProject()


@pytest.fixture
def car(project):
    made = GameObject("Car", behavior(branches=(3, 3)), (project.script(SOURCE), ""), requester())
    made.guid = project.asset("Car.prefab", made)
    return made


def placed(project, *flags):
    agents = project.lint(*flags)["agents"]
    return [(Path(each["scene"]).name, each["space_size"]) for each in agents if each["in_use"]]


def test_an_override_in_the_scene_beats_a_variant_and_names_its_own_line(project, car):
    variant = Instance(car.guid, (car.ids[0], SIZE, 2), (car.ids[0], "m_BehaviorName", "No"))
    guid = project.asset("Fast Variant.prefab", variant)
    project.asset(
        "Scenes/Main.unity", Instance(guid), Instance(guid), Instance(guid, (car.ids[0] ^ variant.id, SIZE, 1))
    )
    assert placed(project) == [("Main.unity", 2), ("Main.unity", 1)]
    assert {each["behavior"] for each in project.lint()["agents"]} == {"No"}
    for problem, size in zip(project.problems("project-space-size"), "21", strict=True):
        path, line = problem["message"].partition("(")[2].partition(")")[0].split(":")
        assert Path(path).read_text().splitlines()[int(line) - 1].strip() == f"value: {size}"


def test_branches_are_read_from_hex_and_overridden_one_by_one(project, car):
    path = "m_BrainParameters.m_ActionSpec.BranchSizes.Array"
    project.asset(
        "Scenes/Main.unity", Instance(car.guid, (car.ids[0], f"{path}.size", 3), (car.ids[0], f"{path}.data[2]", 7))
    )
    out = cli.run("lint").out
    assert [" ".join(line.split()[-2:]) for line in out.splitlines() if "choices" in line] == [
        "3 choices",
        "3 choices",
        "7 choices",
    ]


def test_a_file_from_package_1_0_has_the_old_names(project):
    old = "  m_BrainParameters:\n    vectorObservationSize: 3\n"
    old += "    vectorActionSize: 02000000\n    vectorActionSpaceType: 1\n"
    source = SOURCE.replace("ActionBuffers actions)\n    {", "float[] act)\n    { Turn(act[0]);")
    project.asset("Main.unity", GameObject("Car", (behavior()[0], old), (project.script(source), ""), requester()))
    (problem,) = project.lint()["problems"]
    assert "never uses ContinuousActions[1]" in problem["message"]


@pytest.mark.parametrize("how", ["parent", "override", "disabled", "removed"])
def test_an_agent_that_is_switched_off_is_not_in_the_scene(project, car, how):
    area = GameObject("Area", is_active=how != "parent")
    overrides = {"override": [(car.id, "m_IsActive", 0)], "disabled": [(car.ids[1], "m_Enabled", 0)]}.get(how, [])
    off = Instance(
        car.guid, (car.ids[0], SIZE, 1), *overrides, parent=area.transform, removed=car.ids[1:2] * (how == "removed")
    )
    project.asset("Scenes/Main.unity", area, off, Instance(car.guid))
    assert placed(project) == [("Main.unity", 3)]


def test_an_unticked_decision_requester_still_asks(project, car):
    project.asset("Scenes/Main.unity", Instance(car.guid, (car.ids[2], "m_Enabled", 0)))
    assert project.problems("project-no-decisions") == []
    project.asset("Scenes/Main.unity", Instance(car.guid, removed=car.ids[2:3]))
    assert len(project.problems("project-no-decisions")) == 1


def test_sensors_are_found_on_children_and_where_an_instance_adds_them(project):
    root = GameObject("Car", behavior(), (project.script(SOURCE), ""), requester())
    guid = project.asset("Car.prefab", root, GameObject("Eye", rays(["wall"], name="Eye"), parent=root.transform))
    added = Instance(guid).add(root.id, *rays(["Coin", ""], name="Nose"))
    project.asset("Scenes/Main.unity", added, GameObject("Stray", rays(["Other"])))
    found = project.problems("project-tag")
    assert [(each["key"], each["location"]["path"]) for each in found] == [
        ("wall", "Assets/Car.prefab"),
        ("Coin", "Assets/Scenes/Main.unity"),
    ]
    assert "Did you mean `Wall`?" in found[0]["fix"]


@pytest.mark.parametrize("is_model", [False, True])
def test_an_agent_may_be_added_to_an_instance_of_a_plain_prefab_or_of_a_model(project, is_model):
    body = GameObject("Body")
    instance = Instance("a" * 32 if is_model else project.asset("Body.prefab", body), (body.id, "m_Name", "Truck"))
    instance.add(body.id, *behavior(size=2)).add(body.id, project.script(SOURCE), "")
    project.asset("Scenes/Main.unity", instance)
    assert placed(project) == [("Main.unity", 2)]
    assert "`Truck` in" in project.problems("project-no-decisions")[0]["message"]
    instance.add(body.id, project.script("class Slow : DecisionRequester { }", "Slow"), "")
    project.asset("Scenes/Main.unity", instance)
    assert project.problems("project-no-decisions") == []


def test_a_prefab_that_a_scene_spawns_is_in_that_scene(project, car):
    spawner = GameObject("Spawner", ("f" * 32, f"  car: {{fileID: {car.id}, guid: {car.guid}, type: 3}}\n"))
    project.asset("Scenes/Menu.unity", GameObject("Button"))
    assert placed(project) == [("Car.prefab", 3)]
    project.asset("Scenes/Main.unity", spawner)
    assert placed(project) == [("Main.unity", 3)]


def test_the_scenes_in_use_are_those_of_the_editor_and_the_build(project):
    project.agent(SOURCE, scene="Old", size=1).agent(SOURCE, scene="New").agent(SOURCE, scene="Wide", size=2)
    assert placed(project) == [("New.unity", 3)]
    assert [each["severity"] for each in project.problems("project-space-size")] == ["note", "note"]
    assert cli.run("lint").code == 0
    project.build("Wide")
    assert placed(project) == [("Wide.unity", 2)]
    project.write("Library/LastSceneManagerSetup.txt", "sceneSetups:\n- path: Assets/Scenes/New.unity\n  isLoaded: 1\n")
    assert placed(project) == [("New.unity", 3), ("Wide.unity", 2)]
    assert placed(project, "--scene=old") == [("Old.unity", 1)]
    done = cli.run("lint", "--scene=Wid")
    assert (done.code, "Did you mean 'Wide'?" in done.err) == (2, True)


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"\0\0\1\x9f" * 99, "Force Text"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "git lfs pull"),
        (None, "merge conflict"),
    ],
)
def test_an_unreadable_scene_costs_only_its_own_facts(project, content, why):
    project.agent(SOURCE, size=1).agent(SOURCE, scene="Bad")
    path = Path("Assets/Scenes/Bad.unity")
    path.write_bytes(content or path.read_bytes().replace(b"  TeamId", b"<<<<<<< HEAD\n  TeamId"))
    assert placed(project) == [("Main.unity", 1)]
    assert why in project.lint()["unread"][path.as_posix()]
    assert "Not read: Assets/Scenes/Bad.unity" in cli.run("lint").out


def test_a_scene_saved_on_windows_reads_the_same(project):
    before = project.agent(SOURCE, rays(["Nope"]), size=1).lint()
    for path in (*Path().rglob("*.unity"), *Path().rglob("*.meta"), *Path().rglob("*.asset")):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert project.lint() == before


def test_a_prefab_that_holds_itself_and_random_damage_never_crash_or_write(project, car):
    guid = project.asset("Loop.prefab")
    project.asset("Loop.prefab", Instance(guid), Instance(car.guid))
    project.asset("Scenes/Main.unity", Instance(guid), Instance(car.guid, (car.ids[0], SIZE, 1)).add(car.id, *rays()))
    files, chance = {path: path.read_bytes() for path in sorted(Path().rglob("*.*"))}, random.Random(0)
    for _ in range(150):
        path, data = chance.choice(list(files.items()))
        start = chance.randrange(len(data))
        path.write_bytes(
            data[:start] + chance.choice([b"", b"-9", b"{", b"\xff", b"\n"]) + data[start + chance.choice([0, 1, 30]) :]
        )
        done = cli.run("lint")
        assert done.code in (0, 1) or "Not read: " in done.out
        path.write_bytes(data)
    assert {path: path.read_bytes() for path in sorted(Path().rglob("*.*"))} == files


def test_the_project_is_found_from_inside_from_above_and_by_name(monkeypatch):
    assert "no Unity project" in cli.run("lint").err
    UnityProject("src/Mon jeu é").agent(SOURCE, size=1)
    assert [cli.run("lint", *each).code for each in ([], ["."], ["src/Mon jeu é/Assets"])] == [1, 1, 1]
    UnityProject("src/Other").agent(SOURCE)
    assert "several Unity projects" in cli.run("lint").err
    assert cli.run("lint", "--project=src/Other").code == 0
    Path("mla-watch.yaml").write_text("project: src/Mon jeu é\n", encoding="utf-8")
    assert cli.run("lint").code == 1
    monkeypatch.chdir("src/Other/Assets/Scripts")
    assert cli.run("lint").code == 0
    assert "is not a folder" in cli.run("lint", "--project=gone").err


@pytest.mark.parametrize(("own", "in_use"), [("script", ["Ball.unity"]), ("prefab", ["Car.prefab"])])
def test_unitys_examples_count_only_where_no_other_object_is_an_agent(project, own, in_use):
    script = project.write("Assets/ML-Agents/Examples/Ball.cs", agent_source(name="Ball"))
    ball = GameObject("Ball", behavior("Ball", size=0), (script, ""), requester(), rays(["Lava"]))
    project.asset("ML-Agents/Examples/Ball.unity", ball)
    guid = project.script(SOURCE)
    if own == "prefab":
        project.asset("Car.prefab", GameObject("Car", behavior(), (guid, ""), requester()))
    scenes = [each["scene"] for each in project.lint()["agents"] if each["in_use"] and each["scene"]]
    assert [Path(each).name for each in scenes] == in_use
    assert [each["severity"] for each in project.problems("project-tag")] == ["note" if own == "prefab" else "warning"]


@pytest.mark.parametrize("folder", [[], ["."]])
def test_a_clone_that_has_only_assets_is_read(project, folder):
    project.agent(SOURCE, size=1)
    shutil.rmtree("ProjectSettings")
    done = cli.run("lint", *folder)
    assert (done.code, "project-space-size" in done.out) == (1, True)


def test_a_prefab_whose_agent_was_removed_is_not_taken_for_one_that_is_spawned(project, car):
    other = GameObject("Bike", behavior("Bike", size=3), (project.script(agent_source(name="Bike"), "Bike"), ""))
    project.asset("Scenes/Main.unity", other, Instance(car.guid, removed=car.ids))
    assert [each["class"] for each in project.lint()["agents"] if each["in_use"]] == ["Bike"]

"""`train` with a config that is not there, in a Unity project."""

import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support import cli
from tests.support.unity import GameObject, UnityProject, agent_source, behavior, requester

CONFIG = Path("config/trainer_config.yaml")
SOURCE = agent_source("sensor.AddObservation(transform.position);")
GROUPS = "class Teams : MonoBehaviour { void Start() { group.RegisterAgent(agent); } }"


def train(*flags, config=CONFIG):
    return cli.run("train", config, "--trainer=no/such/python", *flags)


def scene(*behaviors, has_groups=False):
    project = UnityProject()
    script = (project.script(SOURCE), "  MaxStep: 500\n")
    objects = [GameObject("Car", behavior(**entry), script, requester()) for entry in behaviors]
    objects += [GameObject("Area", (project.script(GROUPS, "Teams"), ""))] if has_groups else []
    project.asset("Scenes/Main.unity", *objects)


def test_it_names_the_projects_configs_and_prints_a_command_that_writes_a_starter():
    scene({})
    Path("my configs").mkdir()
    Path("my configs/car.yaml").write_text("behaviors:\n  Car:\n    trainer_type: ppo\n")
    done = train("--run-id=first", "--notify=json://localhost/secret")
    assert done.code == 2
    assert "car.yaml" in done.out
    assert "secret" not in done.err
    assert not CONFIG.parent.exists()
    again = cli.run_printed(done.err, "train")
    assert "The trainer no/such/python" in again.err
    assert list(yaml.safe_load(CONFIG.read_text())["behaviors"]) == ["Car"]


@pytest.mark.parametrize(
    ("behaviors", "has_groups", "expected"),
    [
        ([{"branches": (3,)}], False, {"Car": ("ppo", False)}),
        ([{}, {"team": 1}], False, {"Car": ("ppo", True)}),
        ([{}, {"team": 1, "kind": 1}], False, {"Car": ("ppo", False)}),
        ([{"kind": 2}, {"team": 1, "kind": 1}], False, {"Car": ("ppo", True)}),
        ([{}], True, {"Car": ("poca", False)}),
        (
            [{"name": "On"}, {"name": "'자동차: 2'", "team": 1}],
            True,
            {"On": ("poca", True), "자동차: 2": ("poca", True)},
        ),
    ],
)
def test_the_starter_fits_the_scene_and_lint_finds_nothing(behaviors, has_groups, expected):
    scene(*behaviors, has_groups=has_groups)
    train("--write-starter")
    written = yaml.safe_load(CONFIG.read_text())["behaviors"]
    assert {name: (entry["trainer_type"], "self_play" in entry) for name, entry in written.items()} == expected
    assert cli.run("lint", CONFIG, "--json").json["configs"][0]["problems"] == []


@pytest.mark.trainer
def test_the_real_trainer_reads_the_starter(real_trainer):
    scene({"branches": (3,)}, {"name": "Rival", "team": 1, "continuous": 2}, has_groups=True)
    project = UnityProject()
    project.asset("Scenes/Solo.unity", GameObject("Car", behavior("Solo"), (project.script(SOURCE), "")))
    train("--write-starter")
    code = (
        "import sys; from mlagents.trainers.learn import parse_command_line\n"
        "for entry in parse_command_line(sys.argv[1:]).behaviors.values():\n"
        "    print(entry.trainer_type, entry.hyperparameters.batch_size, bool(entry.self_play), entry.summary_freq)"
    )
    done = subprocess.run([real_trainer.python, "-c", code, CONFIG], capture_output=True, text=True)
    assert done.stdout.splitlines()[-3:] == ["poca 256 True 10000", "poca 1024 True 10000", "ppo 1024 False 10000"], (
        done.stderr
    )


@pytest.mark.parametrize("answer", [True, False])
def test_a_terminal_is_asked(monkeypatch, answer):
    scene({})
    monkeypatch.setattr("mla_watch.cli.launching.is_interactive", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda *_, **__: answer)
    assert ("The trainer no/such/python" in train().err) == answer
    assert CONFIG.exists() == answer


def test_it_never_overwrites_and_never_writes_under_assets_or_for_a_resume():
    scene({})
    Path("mine.yaml").write_text("behaviors: {}\n")
    assert "there already" in train("--write-starter", config="mine.yaml").out
    assert Path("mine.yaml").read_text() == "behaviors: {}\n"
    before = set(Path().rglob("*"))
    assert "under `Assets`" in train("--write-starter", config="config/../Assets/New/car.yaml").err
    assert "Leave the config out" in train("--write-starter", "--resume").err
    assert "Cannot write" in train("--write-starter", config="mine.yaml/car.yaml").err
    assert set(Path().rglob("*")) == before


def test_with_no_project_a_starter_is_written_only_when_asked_for():
    assert "--write-starter" not in train().err
    train("--write-starter")
    assert list(yaml.safe_load(CONFIG.read_text())) == ["default_settings"]

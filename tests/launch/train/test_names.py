"""The real trainer, on a stand-in for the game of a small Unity project."""

import shutil
from pathlib import Path

import pytest

from tests.support import cli
from tests.support.session import practice_config
from tests.support.unity import UnityProject, agent_source, rays

pytestmark = pytest.mark.trainer
SCRIPT = "Assets/Scripts/CarAgent.cs"
SOURCE = agent_source(
    "sensor.AddObservation(transform.position.x);\n        sensor.AddObservation(transform.position.z);",
    "int direction = actions.DiscreteActions[0]; Walk(direction);",
)
FIRST = f"`transform.position.x`, {SCRIPT}:8"


def train(start, fault, stacked):
    """The practice game with rays sends what this agent would, with a stack of 3."""
    eyes = rays(("Goal", "Bush"), per_direction=5, degrees=164, name="RayPerceptionSensor")
    project = UnityProject("My game", tags=("Goal", "Bush"))
    project.agent(SOURCE, eyes, size=2, stacked=stacked, branches=(4,))
    scene = project.root / "Assets/Scenes/Main.unity"
    scene.write_text(scene.read_text().replace("m_BehaviorName: Car", "m_BehaviorName: PracticeGame"))
    game = ("--practice", "--practice-variant=rays", f"--practice-fault={fault}")
    session = start("train", practice_config(max_steps=4000), *game, "--run-id=r", "--project", project.root)
    session.finish()
    shutil.rmtree(project.root)
    return " ".join(session.output.split())


def test_a_live_warning_names_the_line_and_check_does_with_the_project_gone(start):
    live = train(start, "world-coordinates", stacked=3)
    assert FIRST in live.partition("WARNING observation-scale")[2].partition("Next:")[0]
    (alert,) = cli.alerts("r", rule="observation-scale")
    assert FIRST in alert["message"]
    assert alert["location"] == {"path": SCRIPT, "line": 8}


@pytest.mark.slow
def test_with_shapes_that_disagree_it_gives_indexes(start):
    live = train(start, "world-coordinates", stacked=2)
    assert "Observations 0 and 1 of StackingSensor_size3_VectorSensor_size2 are far outside" in live
    assert SCRIPT not in live
    assert list(Path("summaries/r/mla_watch").glob("project-*.json"))
    assert [each["location"] for each in cli.alerts("r", rule="observation-scale")] == [None]


@pytest.mark.slow
def test_a_nan_at_the_first_decision_is_named(start):
    assert f"of the behavior PracticeGame ({FIRST};" in train(start, "nan", stacked=3)

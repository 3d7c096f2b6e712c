"""The real trainer, on a stand-in for the game of a small Unity project."""

import shutil
from pathlib import Path

import pytest

from mla_watch.runs.records.journal import read_journal
from tests.support import cli
from tests.support.session import practice_config
from tests.support.unity import UnityProject, agent_source, rays

pytestmark = pytest.mark.trainer
RUN = Path("summaries/r")
SCRIPT = "Assets/Scripts/CarAgent.cs"
SOURCE = agent_source(
    "sensor.AddObservation(transform.position.x);\n        sensor.AddObservation(transform.position.z);",
    "int direction = actions.DiscreteActions[0]; Walk(direction);",
)
FIRST = f"`transform.position.x`, {SCRIPT}:8"


def train(*faults, stacked):
    """The practice game with rays sends what this agent would, with a stack of 3."""
    eyes = rays(("Goal", "Bush"), per_direction=5, degrees=164, name="RayPerceptionSensor")
    project = UnityProject("My game", tags=("Goal", "Bush"))
    project.agent(SOURCE, eyes, size=2, stacked=stacked, branches=(4,))
    scene = project.root / "Assets/Scenes/Main.unity"
    scene.write_text(scene.read_text().replace("m_BehaviorName: Car", "m_BehaviorName: PracticeGame"))
    game = ["--practice", "--practice-variant=rays", *(f"--practice-fault={fault}" for fault in faults)]
    config = practice_config(max_steps=4000, checkpoint_interval=1000)
    done = cli.run("train", config, *game, "--run-id=r", "--seed=1", "--project", project.root)
    shutil.rmtree(project.root)
    return done


def test_a_warning_and_a_nan_name_the_line_and_check_does_with_the_project_gone():
    done = train("world-coordinates", "nan@3900", stacked=3)
    assert done.code == 1
    live, _, cause = done.words.partition("Cause: ")
    assert FIRST in live.partition("WARNING observation-scale")[2].partition("Next:")[0]
    assert f"of the behavior PracticeGame ({FIRST};" in cause
    assert [entry.game for entry in read_journal(RUN) if entry.kind == "fault"] == ["non-finite"]
    (alert,) = cli.alerts("r", rule="observation-scale")
    assert FIRST in alert["message"]
    assert alert["location"] == {"path": SCRIPT, "line": 8}


@pytest.mark.slow
def test_with_shapes_that_disagree_it_gives_indexes():
    done = train("world-coordinates", stacked=2)
    assert "Observations 0 and 1 of StackingSensor_size3_VectorSensor_size2 are far outside" in done.words
    assert SCRIPT not in done.words
    assert list(RUN.glob("mla_watch/project-*.json"))
    assert [alert["location"] for alert in cli.alerts("r", rule="observation-scale")] == [None]

"""Recordings, as the real trainer's loader reads them."""

import subprocess
from pathlib import Path

import pytest

from tests.support import cli
from tests.support.logs import ROOT, SHARED
from tests.support.session import practice_config
from tests.support.unity import UnityProject, agent_source


@pytest.fixture(scope="module")
def demos(real_trainer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demos")
    subprocess.run([real_trainer.python, ROOT / "tests/support/make_demos.py", folder], check=True)
    return folder


def warnings_by_file(done):
    return {
        Path(entry["path"]).stem: {finding["rule"] for finding in entry["problems"] if finding["severity"] != "note"}
        for entry in done.json["configs"]
    }


@pytest.mark.trainer
def test_lint_names_what_is_wrong_with_each_recording_in_the_words_of_the_project(demos):
    source = agent_source("sensor.AddObservation(transform.position.x); sensor.AddObservation(transform.position.z);")
    UnityProject().agent(source, size=2, branches=(5,))
    done = cli.run("lint", *demos.iterdir(), "--json")
    assert done.code == 1
    assert warnings_by_file(done) == {
        "sound": set(),
        "one way": set(),
        "idle": {"demo-no-actions"},
        "blind": {"observation-constant"},
        "raw": {"observation-scale", "reward-range"},
        "empty": {"demo-empty"},
        "torn": {"demo-empty"},
        "a": set(),
        "b": {"demo-no-actions"},
    }
    messages = {
        (Path(entry["path"]).stem, finding["rule"]): finding["message"]
        for entry in done.json["configs"]
        for finding in entry["problems"]
    }
    assert messages.keys() >= {("b", "demo-mismatch"), ("one way", "demo-no-actions")}
    assert "(`transform.position.x` and `.z`, Assets/Scripts/CarAgent.cs:8)" in messages["raw", "observation-scale"]


@pytest.mark.slow
@pytest.mark.trainer
def test_train_warns_of_a_recording_and_gives_both_shapes_when_it_does_not_fit(demos, start):
    config = practice_config(behavioral_cloning={"demo_path": str(demos / "mixed/b.demo")})
    session = start("train", config, "--practice")
    assert session.finish() == 1
    before, _, cause = " ".join(session.output.split()).partition("Cause: ")
    assert "b.demo: WARNING demo-no-actions" in before
    assert "has observations of size 2, 3 and" in cause
    assert "The agent has observations of size 2 and" in cause


@pytest.mark.slow
@pytest.mark.trainer
@pytest.mark.skipif(not (SHARED / "recordings").is_dir(), reason="the public recordings are not beside the clone")
def test_unitys_own_recordings_get_no_warning():
    found = warnings_by_file(cli.run("lint", *(SHARED / "recordings").glob("*/"), "--json"))
    experts = {name: rules for name, rules in found.items() if name.startswith("Expert")}
    assert experts
    assert experts == {name: set() for name in experts}
    assert found["demka"] == {"demo-empty"}
    # Its reward of 100 is rare, and so only a suspect.
    assert found["demka_0"] == {"observation-scale"}


@pytest.mark.parametrize(("path", "said"), [("gone.demo", "is not there"), (".", "holds no `.demo` file")])
def test_a_path_with_no_recording_is_refused_without_a_trainer(path, said):
    done = cli.run("lint", path, "--trainer=no/such/python")
    assert (done.code, said.replace("`", "") in done.err.replace("`", "")) == (2, True)

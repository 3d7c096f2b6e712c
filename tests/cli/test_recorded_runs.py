"""What `check` says of real runs on the practice game. `scripts/make_recorded_runs.py` trains them."""

import shutil
from pathlib import Path

import pytest
import yaml

from mla_watch.launch.practice import BUILT_IN_CONFIGS
from mla_watch.runs.records.launch import read_launches
from tests.support import cli
from tests.support.logs import ROOT, recorded_run


@pytest.mark.parametrize(
    ("fault", "rule", "planted_at"),
    [
        ("sudden-noise", "value-loss-spike", 16_000),
        ("high-learning-rate", "entropy-collapse", 0),
        ("hard-lesson", "lesson-stuck", 0),
    ],
)
def test_a_planted_fault_is_warned_about_before_the_run_ends(fault, rule, planted_at):
    judged = cli.behavior(recorded_run(fault))
    steps = [each["fired_step"] for each in judged["alerts"] if (each["rule"], each["severity"]) == (rule, "warning")]
    assert steps, judged["alerts"]
    assert planted_at < min(steps) < judged["last_step"]


@pytest.mark.parametrize("name", ["teams", "group", "sac"])
def test_self_play_poca_and_sac_that_learn_are_said_to(name):
    assert cli.is_reward_going_up(recorded_run(name)) == {"PracticeGame": "yes"}
    assert cli.open_warnings(name) == []


@pytest.mark.parametrize("variant", ["teams", "group"])
def test_the_built_in_configs_are_those_that_were_seen_to_learn(variant):
    """If not, run `python scripts/make_recorded_runs.py VARIANT`."""
    (launch,) = read_launches(Path("results", recorded_run(variant)))
    assert launch.config["behaviors"] == yaml.safe_load(BUILT_IN_CONFIGS[variant].read_text())["behaviors"]


@pytest.mark.parametrize(("name", "behaviors"), [("teams-cannot-learn", 1), ("rivals-cannot-learn", 2)])
def test_self_play_that_cannot_learn_is_not_said_to_improve(name, behaviors):
    answers = cli.is_reward_going_up(recorded_run(name))
    assert len(answers) == behaviors
    assert "yes" not in answers.values()


def test_a_game_mistake_that_the_second_release_inspected_is_still_named():
    """Never change these files."""
    shutil.copytree(ROOT / "tests/fixtures/format-1-inspected", "results/padded")
    (run,) = cli.run("check", "padded", "--json").json["runs"]
    assert [entry["kind"] for entry in run["journal"]] == ["launch", "alert", "end"]
    assert cli.behavior("padded")["last_step"] == 4000
    (alert,) = cli.alerts("padded", rule="observation-constant")
    assert (alert["severity"], alert["fired_step"], alert["subject"]) == ("warning", 2007, "VectorSensor_size4[2]")
    assert "Space Size to 2" in alert["advice"]
    assert cli.run("report", "padded").code == 0

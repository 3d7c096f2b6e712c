"""Self-play, POCA and SAC on the real trainer."""

import json
from pathlib import Path

import pytest
import yaml

from mla_watch.training.practice import BUILT_IN_CONFIGS
from tests.support import cli

pytestmark = pytest.mark.trainer
SAC = {
    "trainer_type": "sac",
    "hyperparameters": {
        "batch_size": 64,
        "buffer_size": 20_000,
        "buffer_init_steps": 1000,
        "learning_rate": 3e-3,
        "steps_per_update": 20,
        "init_entcoef": 0.02,
    },
    "max_steps": 10_000,
    "summary_freq": 400,
}


def config_for(variant, change):
    config = yaml.safe_load(BUILT_IN_CONFIGS[variant].read_text())
    for behavior in config["behaviors"].values():
        change(behavior)
    Path("game.yaml").write_text(yaml.safe_dump(config))
    return "game.yaml"


def stop_learning(behavior):
    behavior["hyperparameters"]["learning_rate"] = 1e-12


def train(start, variant, *config):
    """What `train` printed, and each behavior's first answer."""
    session = start("train", *config, "--practice", f"--practice-variant={variant}", "--run-id=run", "--seed=1")
    assert session.finish() == 0, session.output
    assert "Run run finished" in session.output
    (run,) = json.loads(cli.run("check", "run", "--json").out)["runs"]
    return session.output, {each["name"]: each["verdict"]["answers"][0]["answer"] for each in run["behaviors"]}


def assert_learned(output, answers):
    assert answers == {"PracticeGame": "yes"}, output
    warnings = [alert for alert in cli.alerts("run") if alert["severity"] != "note"]
    assert [alert["rule"] for alert in warnings if alert["resolved_step"] is None] == [], output


@pytest.mark.parametrize("variant", ["teams", "group"])
def test_self_play_and_poca_learn_with_their_built_in_configs(start, variant):
    assert_learned(*train(start, variant))


def test_sac_learns(start):
    assert_learned(*train(start, "discrete", config_for("discrete", lambda behavior: behavior.update(SAC))))


@pytest.mark.parametrize(("variant", "behaviors"), [("teams", 1), ("rivals", 2)])
def test_self_play_that_cannot_learn_is_not_said_to_improve(start, variant, behaviors):
    output, answers = train(start, variant, config_for(variant, stop_learning))
    assert len(answers) == behaviors
    assert "yes" not in answers.values(), output
    assert "beats the final one" not in " ".join(output.split())

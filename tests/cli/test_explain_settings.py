import pytest

from mla_watch.settings.glossary import SETTINGS
from mla_watch.settings.trainer_schema import BEHAVIOR, HYPERPARAMETERS, NETWORK, SIGNAL, TOP
from tests.support import cli


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("normalize", ["running mean", "far outside -1 to 1"]),
        ("network_settings.normalize", ["running mean"]),
        ("time_scale", ["--time-scale", "20"]),
        ("num-envs", ["copies of the build"]),
        ("env_settings.num_areas", ["TrainingAreaReplicator"]),
        ("time horizon", ["32 to 2048"]),
        ("learning_rate", ["1e-5 to 0.001", "learning-rate"]),
        ("beta", ["keep the actions random", "Policy/Beta"]),
        ("Policy/Beta", ["Healthy shape"]),
    ],
)
def test_a_setting_is_explained_along_with_its_graph(name, said):
    done = cli.run("explain", name)
    assert [part for part in said if part not in done.out] == []


def test_a_misspelt_setting_gets_a_hint():
    assert "'normalize'" in cli.run("explain", "normalise").err


def test_every_setting_that_is_explained_is_the_trainers():
    sections = (BEHAVIOR, NETWORK, NETWORK.keys["memory"], *HYPERPARAMETERS.values())
    sections += (TOP.keys["env_settings"], TOP.keys["engine_settings"])
    assert {setting.name for setting in SETTINGS} <= {*SIGNAL, *(key for section in sections for key in section.keys)}

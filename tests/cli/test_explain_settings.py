import pytest

from mla_watch.model.config.glossary import SETTINGS, setting_named
from mla_watch.model.config.trainer_schema import (
    BEHAVIOR,
    CURRICULUM,
    HYPERPARAMETERS,
    LESSON,
    SAMPLER,
    SAMPLERS,
    TOP,
    Section,
)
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
        ("curiosity", ["reward_signals.curiosity"]),
        ("curriculum", ["completion_criteria"]),
        ("Self-Play", ["swap_steps"]),
        ("LSTM", ["memory_size"]),
        ("reward_signals.gail.strength", ["multiplied"]),
        ("Policy/Beta", ["Healthy shape"]),
    ],
)
def test_a_setting_is_explained_along_with_its_graph(name, said):
    done = cli.run("explain", name)
    assert [part for part in said if part not in done.out] == []


def test_a_misspelt_setting_gets_a_hint():
    assert "'normalize'" in cli.run("explain", "normalise").err


def keys_in(section):
    inner = (kind for kind in section.keys.values() if isinstance(kind, Section))
    return set(section.keys).union(*map(keys_in, inner))


def test_the_settings_that_are_explained_are_those_of_the_trainer():
    sections = (TOP, BEHAVIOR, CURRICULUM, LESSON, SAMPLER, *SAMPLERS.values(), *HYPERPARAMETERS.values())
    words = {*HYPERPARAMETERS, *SAMPLERS}.union(*map(keys_in, sections)) - {"constant"}
    assert {setting.name for setting in SETTINGS} == words
    assert [word for word in words if setting_named(word).name != word] == []

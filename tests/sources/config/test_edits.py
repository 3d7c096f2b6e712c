"""What `--set` does to a config."""

import pytest

from mla_watch.model.errors import MlaWatchError
from mla_watch.sources.config.edits import applied, parse_edits
from mla_watch.sources.config.trainer_config import TrainerConfig

FULL = {
    "network_settings": {"memory": {"memory_size": 8}},
    "reward_signals": {"extrinsic": {"gamma": 0.9}, "curiosity": {"strength": 0.1}},
    "self_play": {"window": 3},
}


def edited(data, *texts):
    return applied(TrainerConfig(data), parse_edits(texts))


@pytest.mark.parametrize(("word", "value"), [("off", False), ("No", False), ("on", True), ("yes", True)])
def test_words_are_read_as_yaml_reads_them(word, value):
    assert edited({"behaviors": {"A": {}}}, f"threaded={word}")["behaviors"]["A"]["threaded"] is value


@pytest.mark.parametrize("word", ["null", "off"])
def test_a_section_is_removed_and_none_is_made(word):
    keys = ("reward_signals.curiosity", "memory", "self_play")
    assert edited({"behaviors": {"A": FULL, "B": {}}}, *(f"{key}={word}" for key in keys))["behaviors"] == {
        "A": {"network_settings": {}, "reward_signals": {"extrinsic": {"gamma": 0.9}}},
        "B": {},
    }


def test_a_parameter_and_a_lesson_are_removed():
    data = {"environment_parameters": {"wind": 2, "size": {"curriculum": [{"name": "a"}, {"name": "b"}]}}}
    left = edited(data, "environment_parameters.wind=null", "environment_parameters.size.curriculum.0=null")
    assert left == {"environment_parameters": {"size": {"curriculum": [{"name": "b"}]}}}


def test_an_inherited_section_is_removed_where_the_trainer_can():
    data = {"default_settings": FULL, "behaviors": {"A": {}}}
    assert edited(data, "A.self_play=off") == {"default_settings": FULL, "behaviors": {"A": {"self_play": None}}}
    with pytest.raises(MlaWatchError, match="use --set") as refusal:
        edited(data, "A.curiosity=off")
    advised = str(refusal.value).rpartition("--set ")[2].rstrip(".")
    assert not TrainerConfig(edited(data, advised)).behavior("A").has_section("reward_signals.curiosity")


@pytest.mark.parametrize("key", ["Roller.beta", "behaviors.Roller.hyperparameters.beta"])
def test_a_behavior_that_only_has_default_settings_can_be_named(key):
    config = TrainerConfig(edited({"default_settings": {"trainer_type": "ppo"}}, f"{key}=0.1"))
    assert (config.behavior("Roller").get("beta"), config.behavior("Other").get("beta")) == (0.1, 0.005)


@pytest.mark.parametrize("key", ["network.normalize", "Rolller.max_steps", "Other.nothing"])
def test_a_misspelt_name_is_no_new_behavior(key):
    with pytest.raises(MlaWatchError, match="neither a behavior"):
        edited({"default_settings": {"max_steps": 9}, "behaviors": {"Roller": {}}}, f"{key}=1")

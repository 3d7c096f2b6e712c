"""The one answer to what differs between two runs, as data."""

import pytest

from mla_watch.runs.differences.between import differences_between
from mla_watch.runs.differences.change import Change
from mla_watch.runs.differences.settings import Difference
from mla_watch.runs.differences.version import RunVersion
from mla_watch.runs.records.game import GameRecord
from mla_watch.sources.config.trainer_config import TrainerConfig


def config(env_settings=None, **behavior):
    return TrainerConfig({"behaviors": {"Car": behavior}, "env_settings": env_settings or {}})


def test_what_only_one_version_knows_is_no_difference():
    known = RunVersion(
        config=config(max_steps=5),
        logged_settings={"self_play.window": 5},
        flags={"--goal": "reach"},
        game_arguments=["--level", "2"],
        practice="discrete",
        game=GameRecord("a" * 40, {"Car.cs": "1"}, "build"),
    )
    for pair in ((known, RunVersion()), (RunVersion(), known)):
        found = differences_between(*pair)
        assert (found.settings, found.flags, found.has_other_code, found.game_has_changed) == ((), (), False, None)


@pytest.mark.parametrize(("has_every_default", "keys"), [(False, ["env_settings.num_envs"]), (True, [])])
def test_a_default_that_the_trainer_spelt_out_is_no_difference(has_every_default, keys):
    old = RunVersion(config=config({"num_envs": 1}, max_steps=5), has_every_default=has_every_default)
    found = differences_between(old, RunVersion(config=config(max_steps=9)))
    assert found.settings[0] == Difference("Car.max_steps", 5, 9)
    assert [difference.key for difference in found.settings[1:]] == keys


def test_a_key_that_a_log_lacks_differs_only_if_that_turns_a_feature_off():
    old = RunVersion(logged_settings={"run_id": "a", "beta": 1, "threaded": True, "self_play.window": 5})
    new = RunVersion(logged_settings={"run_id": "b", "beta": 2})
    assert differences_between(old, new).settings == (Difference("beta", 1, 2), Difference("self_play.window", 5, None))


@pytest.mark.parametrize(("practice", "names"), [("", ["env_path", "seed"]), ("discrete", ["seed"])])
def test_what_differs_in_every_launch_is_no_part_of_training(practice, names):
    old, new = (
        RunVersion(config=config({"base_port": number, "env_path": f"game{number}", "seed": number}), practice=practice)
        for number in (1, 2)
    )
    assert [difference.name for difference in differences_between(old, new).training_settings] == names


def test_the_games_arguments_and_flags_are_compared():
    old = RunVersion(game_arguments=[], flags={"--goal": "reach", "--strict": True})
    new = RunVersion(game_arguments=["--hard"], flags={"--strict": True})
    assert differences_between(old, new).flags == (
        Difference("--env-args", None, ("--hard",)),
        Difference("--goal", "reach", None),
    )


@pytest.mark.parametrize(
    ("old", "new", "has_changed"),
    [
        (GameRecord("a", {}), GameRecord("a", {}), None),
        (GameRecord("a", {}), GameRecord("b", {}), True),
        (GameRecord("a", {}), GameRecord("a", {"Car.cs": "1"}), True),
        (GameRecord("a", {}, "build"), GameRecord("b", {}, "build"), False),
        (GameRecord(build="build"), GameRecord(build="another"), True),
    ],
    ids=["the Editor", "a commit", "an edit", "never built", "a new build"],
)
def test_whether_the_game_has_changed(old, new, has_changed):
    assert differences_between(RunVersion(game=old), RunVersion(game=new)).game_has_changed is has_changed


@pytest.mark.parametrize(
    ("practice", "has_changed"), [("discrete", False), ("discrete, hard-lesson", True), ("", True)]
)
def test_the_practice_game_is_known_whole(practice, has_changed):
    found = differences_between(RunVersion(practice="discrete"), RunVersion(practice=practice))
    assert found.game_has_changed is has_changed


def test_across_commits_a_script_that_only_one_lists_may_just_have_been_committed():
    old = RunVersion(game=GameRecord("a", {"Committed.cs": "1", "Edited.cs": "1"}))
    found = differences_between(old, RunVersion(game=GameRecord("b", {"Edited.cs": "2"})))
    assert (found.commit, found.scripts) == (Change("a", "b"), ("Edited.cs",))

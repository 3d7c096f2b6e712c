"""The plan that `retry` starts, and the Unity project that a plan is for."""

from dataclasses import replace
from pathlib import Path

import pytest

from mla_watch.runs.records.launch import read_launches, write_launch
from mla_watch.sources.project.root import find_project
from tests.launch.test_retry import launched
from tests.support import cli
from tests.support.launches import launcher
from tests.support.logs import healthy

RECORDED = ["--trainer=old", "--stop-on=critical", "--stop-at-reward=0.0", "--auto-resume=2", "--no-inspect"]


@pytest.fixture
def retried(monkeypatch):
    launch = launcher(monkeypatch)

    def retry(*flags):
        done = launch("retry", "r", *flags)
        assert done.code == 0, done.err
        return done

    return retry


def test_retry_repeats_the_recorded_flags_and_typed_ones_win(retried):
    launched("r", healthy(), own_flags=RECORDED)
    same = retried("--seed", "3")
    assert (same.plan.flags.trainer, same.plan.flags.words(), same.plan.retry_of) == (
        "old",
        RECORDED,
        str(Path("../r")),
    )
    assert (same.plan.flags.auto_resume, same.plan.flags.no_inspect, same.plan.stop_conditions.reward) == (2, True, 0)
    assert same.plan.command.given["seed"] == "3"
    other = retried("--auto-resume=0", "--trainer", "new", "--stop-on=non-finite", "--notify=json://127.0.0.1")
    assert (other.plan.flags.trainer, other.plan.flags.auto_resume, other.plan.flags.notify) == (
        "new",
        0,
        ["json://127.0.0.1"],
    )
    assert (other.plan.stop_conditions.rules, other.plan.stop_conditions.severities) == ({"non-finite"}, {"critical"})


def test_what_follows_env_args_is_the_games_in_a_retry(retried):
    launched("r", healthy())
    plan = retried("--game-flag=no-inspect", "--env-args", "--no-inspect").plan
    assert (plan.flags.no_inspect, plan.command.game_arguments) == (False, ("--env-args", "--no-inspect"))


@pytest.mark.parametrize(
    ("flag", "game"),
    [
        ("--seed=1", "continuous, no-reward@0"),
        ("--practice", "continuous"),
        ("--practice-variant=discrete", "discrete"),
        ("--env=game", "None"),
    ],
)
def test_retry_plays_the_same_practice_game_unless_told(retried, flag, game):
    launched("r", healthy(), practice="continuous, no-reward")
    assert str(retried(flag).plan.practice) == game


def test_a_recorded_flag_that_cannot_be_read_is_named():
    launched("r", healthy())
    write_launch(run := Path("results/r"), replace(read_launches(run)[0], own_flags=["--auto-resume=many"]))
    done = cli.run("retry", "r", "--seed=1")
    assert (done.code, "--auto-resume=many" in done.err) == (2, True)


def project(name):
    Path(name, "ProjectSettings").mkdir(parents=True)
    return Path(name).resolve()


def test_the_project_is_around_this_folder_or_the_run_or_just_below(monkeypatch, retried):
    run = Path("results/r")
    assert find_project(run) is None
    first = project("First")
    launched("r", healthy())
    assert retried("--seed=1").plan.project == first
    second = project("Second")
    assert find_project(run) is None
    assert find_project(first / run) == first
    (second / "Temp").mkdir()
    (second / "Temp/UnityLockfile").touch()
    assert find_project(run) == second
    monkeypatch.chdir(first / "ProjectSettings")
    assert find_project(second / run) == first

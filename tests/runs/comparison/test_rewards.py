"""Runs that were rewarded differently are judged by success rate, or not at all."""

import io
from pathlib import Path

import pytest

from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.runs.comparison.outcome import reward_changes
from mla_watch.runs.comparison.track import tracks_of
from mla_watch.runs.diagnose import diagnosis_of, replay
from mla_watch.runs.lookup import RunFinder
from mla_watch.views.console.terminal import Terminal
from mla_watch.views.screens.retry import show_outcome
from tests.runs.comparison.helpers import NO_RULES
from tests.support import cli
from tests.support.logs import LESSON, healthy, line, write_run
from tests.support.parking import TOUCH, write_parking_run
from tests.support.rewards import rate_curves

GOOD, POOR, NEVER = line(0.1, 0.8, 20), [0.1] * 20, [0] * 20


def played(rates, top=0.9, **rewards):
    return healthy(20, top=top) | rate_curves(rates, **rewards)


def compared(*flags):
    return cli.run("compare", "a", "b", "--json", NO_RULES, *flags).json["behaviors"][0]


def retried():
    before, after = (replay(RunFinder().find_one(run), WatchConfig()) for run in "ab")
    changes, out = reward_changes(tracks_of(before, "a"), tracks_of(after, "b")), io.StringIO()
    show_outcome(Terminal(out), diagnosis_of(before), diagnosis_of(after), changes)
    return out.getvalue()


def test_a_larger_reward_wins_nothing():
    write_run("a", played(GOOD))
    write_run("b", played(POOR, top=90, goal=100))
    found = compared()
    assert (found["metric"], found["rewards_differ"]) == ("success rate", True)
    assert "reward cannot be compared" in found["conclusion"]
    assert "a leads b by" in found["conclusion"]
    assert "points in success rate" in cli.run("compare", "a", "b").words
    assert "leads" not in compared("--metric=reward")["conclusion"]
    assert "reward cannot be compared. Success rate is worse" in retried()
    assert cli.run("report", "a", "b").code == 0


def test_with_no_rate_they_cannot_be_judged():
    write_run("a", played(NEVER))
    write_run("b", played(NEVER, top=9, fall=-5))
    for found in (compared(), compared("--group=x=a", "--group=y=b")):
        assert "cannot be judged" in found["conclusion"]
        assert "leads" not in found["conclusion"]
        assert [found["winner"], *(run["rank"] for run in found["runs"])] == [None] * 3
    assert "cannot be judged" in retried()
    assert "None of these runs has a success rate" in cli.run("compare", "a", "b", "--metric=success").err


@pytest.mark.parametrize(
    ("rates", "rewards", "more", "differs"),
    [
        (NEVER, {}, {}, False),
        ([1] * 20, {}, {}, False),
        (POOR, {"cost": -0.02}, {}, False),
        (POOR, {"goal": 5}, {LESSON: [0] * 10 + [1] * 10}, False),
        (POOR, {"cost": 0.01}, {}, True),
        (POOR, {"fall": 0}, {}, True),
    ],
    ids=["goal not reached", "no fall", "Decision Period", "curriculum", "step cost", "penalty removed"],
)
def test_with_no_project_only_a_sure_change_counts(rates, rewards, more, differs):
    write_run("a", played(GOOD))
    write_run("b", played(rates, **rewards) | more)
    assert compared()["rewards_differ"] == differs


@pytest.mark.parametrize(("touch", "differs"), [(f"\n\n{TOUCH}", False), (TOUCH.replace("0.2f", "0.3f"), True)])
def test_with_a_project_the_values_count_and_line_numbers_do_not(touch, differs):
    write_parking_run("a", played(GOOD, fall=-0.5))
    write_parking_run("b", played(POOR, fall=-0.5), touch)
    assert compared()["rewards_differ"] == differs


def test_metric_success_goes_by_the_users_meaning_and_never_is_zero():
    write_run("a", played(GOOD))
    write_run("b", played(NEVER))
    assert [(run["rank"], run["final"] > 0) for run in compared("--metric=success")["runs"]] == [(1, True), (2, False)]
    Path("mla-watch.yaml").write_text("success: -1\n")
    for name in ("success", "Watch/Success Rate"):
        assert [run["rank"] for run in compared("--metric", name)["runs"]] == [2, 1]


def test_a_changed_goal_is_seen_though_it_was_rare_at_first():
    write_run("a", healthy() | rate_curves(line(0.02, 0.6)))
    write_run("b", healthy() | rate_curves([0.03] * 60, goal=100))
    assert compared()["rewards_differ"]

"""The status of a behavior that has no success rate, and the answers and model that go with it."""

import itertools
import math
import time
from pathlib import Path

import pytest

from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.runs.diagnose import replay
from mla_watch.runs.layout import discover
from mla_watch.runs.models.merit import clearly_beats, merit_at
from mla_watch.verdict.status import standing_of
from tests.support import cli
from tests.support.checkpoints import checkpoint, watched
from tests.support.logs import (
    LESSON,
    REWARD,
    VALUE_LOSS,
    collapsed,
    curriculum,
    flat,
    healthy,
    learning,
    line,
    log_bytes,
    noisy,
    ppo,
    scalar,
    write_run,
)

ELO = "Self-play/ELO"
REPLIES = {"learning": "yes", "levelled": "yes", "stuck": "no", "worse": "no", "unknown": "too early"}
# Learns and loses it in turns, and then stays down.
SWINGS = noisy(line(0, 2, 30) + [0.5] * 5 + [3] * 10 + [1] * 5 + [4] * 10 + [0.8] * 40, 0.1)


def verdict(name="r"):
    return cli.behavior(name)["verdict"]


def with_reward(rewards):
    return healthy(len(rewards)) | {REWARD: rewards}


CURVES = {
    "a rise that holds": (noisy(learning()), "levelled"),
    "a rise that goes on": (noisy(line(0, 0.9)), "learning"),
    "a climb that noise hides between quarters": (noisy(line(0, 0.9, 80), 0.2, seed=1), "learning"),
    "a late jump, and then a plateau": (noisy([0.1] * 69 + [0.9] * 31, 0.002, seed=1), "levelled"),
    "a creep of a hundredth": (line(-3, 0.8, 10) + line(0.8, 0.98, 90), "levelled"),
    "no gain": (flat()[REWARD], "stuck"),
    "a low first summary": (noisy([-0.9] + [0.1] * 59), "stuck"),
    "a short gain that is gone at the end": ([-0.12, -0.12, -0.04, -0.04, -0.09, -0.04, -0.02, -0.02, -0.16], "stuck"),
    "a collapse": (collapsed()[REWARD], "worse"),
    "a collapse that creeps back": (noisy(learning(30) + line(0.05, 0.25, 70), 0.005), "worse"),
    "a slow fall of a fifth": (noisy(line(0.9, 0.72)), "worse"),
    "three summaries": ([0.1, 0.2, 0.3], "unknown"),
}


@pytest.mark.parametrize(("rewards", "status"), CURVES.values(), ids=CURVES)
def test_each_kind_of_curve_gets_its_status_and_an_answer_that_agrees(rewards, status):
    write_run("r", with_reward(rewards), ppo(1000 * len(rewards)))
    found = verdict()
    assert (found["status"], found["answers"][0]["answer"]) == (status, REPLIES[status])


def test_a_first_summary_of_many_updates_may_hold_all_the_learning():
    write_run("r", with_reward(noisy([-0.9] + [0.9] * 59)), ppo(tuning={"buffer_size": 100, "batch_size": 10}))
    assert verdict()["status"] == "levelled"


@pytest.mark.parametrize(
    ("curves", "config"),
    [
        (flat(20), None),
        (with_reward(noisy(line(8, 1, 20), 0.1)), None),
        (flat(20) | {VALUE_LOSS: [None] * 20}, None),
        (with_reward([*noisy([0.1] * 18), 0.17, 0.18]), None),
        (healthy(20) | {LESSON: [0] * 19 + [1]}, curriculum(0.5)),
        (flat(20) | {LESSON: [0] * 19 + [1]}, curriculum(0.5, measure="progress")),
        (healthy(20) | {ELO: noisy([1200] * 20)}, None),
    ],
)
def test_a_silent_run_with_twenty_summaries_gets_an_answer(curves, config):
    write_run("r", curves, ppo(10**8), config=config)
    found = verdict()
    assert found["status"] != "unknown"
    assert "too early" not in [answer["answer"] for answer in found["answers"]]


def test_a_live_run_says_how_many_summaries_it_lacks():
    with write_run("r", flat(9), ppo(60_000)).open("ab") as file:
        file.write(scalar(REWARD, 10_000, 0.1, time.time()))
    found = verdict()
    # It has had its chance at step 24,000.
    assert (found["status"], "about 14 more summaries" in found["headline"]) == ("unknown", True)


@pytest.mark.parametrize("start", [{"settings": ppo(init_path="old.pt")}, {"first": 500}])
def test_a_steady_run_that_had_learned_before_its_log_is_not_stuck(start):
    write_run("r", flat(), **start)
    assert verdict()["status"] == "levelled"


def test_steady_reward_against_a_rival_is_not_stuck():
    for name, end in (("Seeker", 1500), ("Hider", 900)):
        write_run("two", flat() | {ELO: line(1200, end)}, behavior=name)
    behaviors = cli.run("check", "two", "--json").json["runs"][0]["behaviors"]
    assert [behavior["verdict"]["status"] for behavior in behaviors] == ["levelled"] * 2


@pytest.mark.parametrize(
    ("curves", "status"),
    [
        (flat() | {ELO: line(1200, 1600)}, "learning"),
        (flat() | {ELO: line(1200, 900)}, "worse"),
        (flat() | {ELO: noisy([1200] * 60)}, "stuck"),
        (healthy() | {ELO: noisy([1200] * 60)}, "levelled"),
    ],
)
def test_self_play_goes_by_elo_and_else_by_reward(curves, status):
    write_run("r", curves)
    assert verdict()["status"] == status


def test_a_rise_with_no_update_is_no_learning():
    write_run("r", healthy() | {VALUE_LOSS: []}, ppo(tuning={"buffer_size": 100_000}))
    found = verdict()
    assert (found["status"], found["answers"][0]["answer"] == "yes") == ("stuck", False)


def test_a_broken_network_is_worse_whatever_reward_did():
    curves = healthy()
    curves[VALUE_LOSS][-3:] = [math.nan] * 3
    write_run("r", curves)
    assert verdict()["status"] == "worse"


@pytest.mark.parametrize(("thresholds", "is_named"), [((0.5, 0.6), True), ((0.5,), False)])
def test_the_headline_names_the_lesson_while_there_are_lessons_left(thresholds, is_named):
    write_run("r", with_reward(noisy(line(0, 0.9))) | {LESSON: [0] * 20 + [1] * 40}, config=curriculum(*thresholds))
    assert ("lesson 1" in verdict()["headline"]) == is_named


def test_a_lesson_that_was_just_reached_is_learning():
    write_run("r", with_reward(noisy(learning(52) + [0.8] * 8)) | {LESSON: [0] * 52 + [1] * 8}, config=curriculum(0.5))
    assert verdict()["status"] == "learning"


@pytest.mark.parametrize("seed", range(3))
def test_a_live_status_does_not_flap(seed):
    curves = with_reward(noisy(line(0, 0.9, 60) + [0.9] * 60, 0.1, seed))
    path = write_run("r", {})
    path.write_bytes(b"")
    watch = replay(discover(Path("results"))[0], WatchConfig())
    statuses = []
    for count in range(1, 121):
        log = log_bytes({tag: values[:count] for tag, values in curves.items()}, ppo(10**6))
        with path.open("ab") as file:
            file.write(log[path.stat().st_size :])
        watch.poll()
        monitor = watch.behaviors[0].monitor
        statuses.append(standing_of(monitor.context, monitor.open_alerts).status)
    assert [status for status, _ in itertools.groupby(statuses)] == ["unknown", "learning", "levelled"]


def test_swings_before_a_collapse_do_not_hide_the_better_model():
    write_run("r", with_reward(SWINGS), ppo(100_000))
    curves = watched().behaviors[0].curves
    assert clearly_beats(curves, merit_at(curves, 40_000), merit_at(curves, 100_000), checkpoints_seen=10)
    assert not clearly_beats(curves, merit_at(curves, 80_000), merit_at(curves, 100_000), checkpoints_seen=10)


@pytest.mark.parametrize(("steps", "is_warned"), [((50_000, 60_000), True), ((30_000, 60_000), False)])
def test_a_model_from_after_a_collapse_comes_with_a_warning(steps, is_warned):
    write_run("r", collapsed())
    for step in steps:
        checkpoint(step, listed=True)
    (choice,) = cli.run("model", "r", "--json").json["behaviors"]
    assert bool(choice["warnings"]) == is_warned

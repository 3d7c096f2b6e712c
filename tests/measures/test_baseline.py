"""The start of a curve is no baseline, and a summary counts for the episodes that it holds."""

import random
from pathlib import Path
from statistics import mean

import pytest

from mla_watch.runs.records.journal import Journal, JournalEntry
from tests.support import cli
from tests.support.inspection import Roller, records_of, write_inspected_run
from tests.support.logs import (
    ENTROPY,
    LENGTH,
    REWARD,
    VALUE_LOSS,
    flat,
    healthy,
    histogram,
    line,
    log_bytes,
    noisy,
    ppo,
    scalar,
    write_log,
    write_run,
)


def play(success, areas, max_step, steps, every, buffer, seed=0):
    """Areas that start together. `success` gives the chance of one, early in an episode, by the share of the run."""
    rng, ended = random.Random(seed), {}
    for _ in range(areas):
        step = 0
        while step < steps:
            wins = rng.random() < success(step / steps)
            length = rng.randint(max_step // 20, max_step // 2) if wins else max_step
            step += length * areas
            ended.setdefault(-(-step // every) * every, []).append((5 * wins - length / max_step, length - 1))
    data = log_bytes({}, ppo(steps, summary_freq=every, tuning={"buffer_size": buffer}))
    for step in range(every, steps + 1, every):
        data += scalar(ENTROPY, step, 1.6 - step / steps / 2)
        if step in ended:
            rewards, lengths = zip(*ended[step], strict=True)
            data += scalar(LENGTH, step, mean(lengths)) + scalar(REWARD, step, mean(rewards))
            data += histogram(f"{REWARD}_hist", step, rewards)
        if step // buffer > (step - every) // buffer:
            data += scalar(VALUE_LOSS, step, 0.05)
    write_log("results/r/Seeker", data)
    return cli.behavior("r")


def reward_warnings(behavior):
    return [each["rule"] for each in behavior["alerts"] if each["rule"] in ("reward-flat", "reward-collapse")]


@pytest.mark.parametrize("seed", range(3))
def test_successes_that_end_before_the_first_time_limit_are_no_level_to_fall_from(seed):
    found = play(lambda _: 0.25, areas=32, max_step=1000, steps=40_000, every=2500, buffer=10_000, seed=seed)
    assert reward_warnings(found) == []
    assert found["verdict"]["answers"][0]["answer"] == "too early"
    assert "too few episodes" in found["verdict"]["answers"][0]["detail"]


@pytest.mark.parametrize("seed", range(3))
def test_rising_success_shows_though_areas_reach_max_step_together(seed):
    found = play(lambda share: 0.1 + 0.5 * share, 50, 1000, steps=500_000, every=10_000, buffer=10_000, seed=seed)
    assert found["verdict"]["answers"][0]["answer"] == "yes"
    assert not [each for each in found["alerts"] if each["rule"] == "reward-flat" and each["resolved_step"] is None]
    assert "reward-collapse" not in reward_warnings(found)


@pytest.mark.parametrize(
    ("success", "rule"),
    [(lambda _: 0.1, "reward-flat"), (lambda share: min(0.9, 4 * share) if share < 0.6 else 0.05, "reward-collapse")],
)
def test_such_a_game_is_still_warned_of_when_it_does_not_learn(success, rule):
    assert play(success, 50, 1000, steps=1_000_000, every=10_000, buffer=10_000)["verdict"]["cause"] == rule


def test_summaries_of_one_episode_after_two_updates_get_a_longer_summary_freq_and_no_warning():
    found = play(lambda _: 0.3, areas=1, max_step=100, steps=2400, every=60, buffer=1024)
    assert reward_warnings(found) == []
    assert "Raise `summary_freq` from 60" in found["verdict"]["next_step"]
    assert [change["key"] for change in found["verdict"]["changes"]] == ["summary_freq", "max_steps"]


def test_without_counts_the_short_episodes_before_the_first_update_are_left_out():
    opening = {REWARD: [4.8, 4.6, 4.5, 4.4], LENGTH: [50, 150, 250, 350], VALUE_LOSS: [None] * 7}
    rest = {REWARD: noisy(line(-0.5, 1, 20)), LENGTH: [900] * 20, VALUE_LOSS: [0.05] * 17}
    write_run("r", {tag: opening[tag] + rest[tag] for tag in opening}, ppo(24_000))
    found = cli.behavior("r")
    assert (found["verdict"]["answers"][0]["answer"], reward_warnings(found)) == ("yes", [])


def test_a_low_first_point_does_not_excuse_a_late_fall():
    write_run("r", healthy() | {REWARD: [-343, *noisy(line(-110, -68, 44) + line(-68, -210, 15), 8)]})
    verdict = cli.behavior("r")["verdict"]
    assert (verdict["answers"][0]["answer"], verdict["cause"]) == ("no", "reward-collapse")


@pytest.mark.parametrize(
    ("trainer", "buffer", "is_few"), [("ppo", 2048, True), ("ppo", 512, False), ("sac", 2048, False)]
)
def test_updates_are_counted_by_the_buffer_where_every_summary_has_a_loss(trainer, buffer, is_few):
    settings = ppo(16_000, summary_freq=2000, trainer_type=trainer, tuning={"buffer_size": buffer})
    write_run("r", flat(8) | {VALUE_LOSS: [None] + [0.05] * 7}, settings, every=2000)
    assert ("only 7 updates" in cli.behavior("r")["verdict"]["next_step"]) == is_few


def test_a_higher_reward_within_the_noise_is_not_said_to_be_no_better():
    write_run("r", flat(8) | {REWARD: [0.1, 0.9, -0.5, 0.8, -0.4, 0.2, 0.9, 0.6]}, ppo(8000))
    (alert,) = cli.alerts("r", rule="reward-flat")
    assert "shows no clear gain" in alert["message"]


def ends_early_then(rewards, ending="reward", **record):
    """Some episodes end in the first three summaries."""
    (first,) = records_of(Roller(), 2100)
    first["endings"] = [{"kind": ending, "count": 6, "reward": 1, "length": 30, "last_reward": 1}]
    curves = flat() | {REWARD: [1, 1, 1, *rewards], LENGTH: [30] * 3}
    write_inspected_run("r", curves, [first | record])
    return cli.alerts("r", rule="no-episodes")


def test_areas_that_have_not_reached_max_step_yet_are_waited_for():
    late = [None] * 28 + [-1] + [0.5] * 28
    assert ends_early_then(late) == []
    assert ends_early_then(late, "max step")
    assert ends_early_then(late, changes=[{"kind": "episodes", "step": 3000}])


def test_a_game_whose_episodes_never_end_again_is_warned_of_all_the_same():
    (alert,) = ends_early_then([])
    assert (alert["severity"], alert["resolved_step"]) == ("warning", None)
    assert alert["fired_step"] < 45_000


def test_a_run_that_was_stopped_before_its_first_update_is_told_so():
    write_run("r", flat(9) | {VALUE_LOSS: []}, ppo(500_000, tuning={"buffer_size": 10_240}))
    Path("results/r/mla_watch").mkdir()
    journal = Journal(Path("results/r"))
    journal.add(JournalEntry("end", "It was stopped.", ending="interrupted"))
    journal.flush()
    assert "It has made no update" in cli.behavior("r")["verdict"]["next_step"]

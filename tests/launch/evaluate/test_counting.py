"""Which episodes count, and what is concluded from them."""

import random
from types import SimpleNamespace

import pytest

from mla_watch.in_trainer.hooks.episode_counter import EpisodeCounter
from mla_watch.launch.evaluate.time_scale import from_training
from mla_watch.measures.scores import Episode, Estimate, mean_reward
from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.runs.diagnose import replay
from mla_watch.runs.lookup import RunFinder
from tests.support.logs import collapsed, healthy, write_run


def step(agent, reward=1.0, interrupted=False):
    return SimpleNamespace(agent_id=agent, reward=reward, group_reward=0.0, group_id=0, interrupted=interrupted)


def counting(episodes, longest=100):
    tally, ended = EpisodeCounter(longest), []
    tally.count(episodes, ended.append)
    return tally, ended


def test_a_long_episode_is_waited_for_while_short_ones_end():
    tally, ended = counting(2)
    tally.add("game", [step(0), step(1)], [])
    for _ in range(9):
        tally.add("game", [step(0), step(1)], [step(1)])
    assert not tally.is_done
    tally.add("game", [], [step(0, interrupted=True)])
    assert tally.is_done
    assert [(entry["reward"], entry["ended_by"]) for entry in ended] == [(1, "game"), (10, "max_step")]


def test_an_episode_that_a_restart_broke_off_is_played_again():
    tally, ended = counting(1)
    tally.add("game", [step(0)], [])
    tally.add("game", [step(0, 50)], [])
    tally.forget_open()
    tally.add("game", [step(0)], [])
    tally.add("game", [], [step(0, -1)])
    assert [(entry["order"], entry["reward"], entry["ended_by"]) for entry in ended] == [(0, -1, "game")]


def test_an_endless_episode_is_cut_off_and_the_game_reset():
    tally, ended = counting(2, longest=5)
    for _ in range(6):
        assert not tally.needs_reset
        tally.add("game", [step(0)], [])
    assert tally.needs_reset
    assert [(entry["length"], entry["ended_by"]) for entry in ended] == [(5, "cut_off")]


def played(rng, mean, teammates=1):
    rewards = [rng.gauss(mean, 1) for _ in range(30)]
    episodes = [Episode(0, reward, 1, "no_reward", f"group {index}") for index, reward in enumerate(rewards)]
    return mean_reward(episodes * teammates, with_group=True)


@pytest.mark.parametrize("teammates", [1, 4])
def test_intervals_hold_the_truth_and_equal_models_seldom_differ(teammates):
    rng = random.Random(0)
    pairs = [(played(rng, 0, teammates), played(rng, 0, teammates)) for _ in range(400)]
    assert 365 <= sum(first.interval[0] < 0 < first.interval[1] for first, _ in pairs) <= 392
    assert sum(first.differs_from(second) for first, second in pairs) <= 32
    assert played(rng, 2, teammates).differs_from(played(rng, 0, teammates))


def test_two_episodes_that_agree_prove_nothing():
    assert not Estimate(1, 0, 2).differs_from(Estimate(0, 0, 2))
    assert Estimate(1, 0, 20).differs_from(Estimate(0, 0, 20))


@pytest.mark.parametrize(("mean", "error", "differs"), [(0.2, 0.02, True), (0.85, 0.02, False), (0.2, 0.5, False)])
def test_a_score_at_another_time_scale_is_compared_with_training(mean, error, differs):
    write_run("run", healthy())
    (behavior,) = replay(RunFinder().find("run")[0], WatchConfig()).behaviors
    found = from_training(behavior.curves, behavior.step, {}, Estimate(mean, error, 20))
    assert (found.differs, found.mean_reward) == (differs, pytest.approx(0.9, abs=0.05))


@pytest.mark.parametrize(("mean", "differs"), [(0.1, True), (0.9, False)])
def test_a_collapse_after_the_checkpoint_does_not_hide_a_difference(mean, differs):
    write_run("run", collapsed())
    (behavior,) = replay(RunFinder().find("run")[0], WatchConfig()).behaviors
    assert from_training(behavior.curves, behavior.step * 2 // 3, {}, Estimate(mean, 0.02, 20)).differs == differs

"""The ledger, on rewards as the trainer gets them."""

import math
import random
import tracemalloc

import pytest

from mla_watch.in_trainer.inspection.endings.ledger import Ledger

COST = -0.005


def tally_of(episodes, ledger=None):
    ledger = ledger or Ledger()
    for rewards in episodes:
        ledger.add("agent", rewards, True, False)
    return ledger.tally("summary")


@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_an_episode_with_no_finite_reward_is_left_out(bad):
    tally = tally_of([[COST] * 60 + [1], [COST, bad, 1], [COST, bad]])
    assert (tally["shares"], tally["parts"]) == ({"+1": 1}, {"each step": -0.3, "+1 at the end": 1})


def test_a_summary_in_which_no_episode_ends_loses_nothing():
    ledger = Ledger()
    ledger.add("agent", [COST] * 99 + [0.5 + COST], False, False)
    assert ledger.tally("summary") is None
    assert tally_of([[-1]], ledger)["parts"] == {"each step": -0.5, "+0.5": 0.5, "-1 at the end": -1}


def test_a_reset_drops_what_was_running():
    ledger = Ledger()
    ledger.add("agent", [0.5] * 9, False, False)
    ledger.abandon()
    assert list(tally_of([[1]], ledger)["returns"].values()) == [1]


def test_long_episodes_keep_every_constant_among_a_computed_reward():
    chance = random.Random(0)
    episodes = [[chance.gauss(0.01, 0.002) + 0.5 * (n % 20 == 5) for n in range(2000)] for _ in range(4)]
    assert tally_of(episodes)["parts"]["+0.5"] == 50


def test_an_ending_that_comes_once_a_summary_is_found_among_a_computed_reward():
    chance, ledger = random.Random(0), Ledger()
    for _ in range(4):
        tally = tally_of([[chance.gauss(0, 0.01) + (n == 99) for n in range(100)]], ledger)
    assert tally["shares"] == {"+1": 1}


def test_a_coin_in_the_last_decision_is_no_success_and_a_rare_goal_is_one():
    way = [0] * 9 + [0.2]
    falls = [[*way, 0]] * 40 + [[*way, 0.2]] * 4
    assert tally_of([*falls, [*way, 1]])["shares"] == pytest.approx({"no reward": 44 / 45, "+1": 1 / 45})


def test_an_ending_is_no_sum_of_two_things_that_seldom_meet():
    way = [COST] * 200 + [0.5 + COST]
    shares = tally_of([[*way, -1 + COST]] * 20 + [[*way, -0.5 + COST * part / 5] for part in range(4)])["shares"]
    assert shares == pytest.approx({"-1": 20 / 24, "-0.5": 4 / 24})


def test_memory_is_bounded_with_many_agents_and_no_summary():
    chance, ledger, sizes = random.Random(0), Ledger(), []
    tracemalloc.start()
    for _ in range(4):
        for agent in range(250):
            ledger.add(agent, [chance.random() for _ in range(49)], False, False)
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] < 1.5 * sizes[0]

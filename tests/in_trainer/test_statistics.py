"""Inspection's tests must not mistake luck, or the way that Unity steps, for a link."""

import numpy as np
import pytest

from mla_watch.in_trainer.inspection.actions import describe_actions
from mla_watch.in_trainer.inspection.prediction import predict_reward
from mla_watch.in_trainer.inspection.sample import Sample, SensorSpec

MOVES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1)]) / 10
EPISODES, LENGTH = 200, 25


def wander(last_choice, last_move, wins):
    """The agent moves at random, whatever it chooses. One episode in `wins` ends on a reward."""
    rng, sample = np.random.default_rng(0), Sample([SensorSpec("Place", (2,))], 0, [4])
    for episode in range(EPISODES):
        choices, moves, rewards = rng.integers(4, size=LENGTH), MOVES[rng.integers(4, size=LENGTH)], np.zeros(LENGTH)
        if episode % wins == 0:
            choices[-1], rewards[-1] = rng.choice(last_choice), 1
            moves[-1] *= last_move
        places = np.vstack([rng.uniform(-1, 1, 2), moves]).cumsum(axis=0)
        sample.add(places[:, None], np.empty((LENGTH, 0)), choices, rewards)
    return sample, sample.table()


@pytest.mark.parametrize(("last_choice", "has_effect"), [([0, 1, 2], False), ([0], True)])
def test_a_choice_that_misses_a_few_rewards_has_no_effect_and_one_that_earns_them_all_has(last_choice, has_effect):
    (action,) = describe_actions(*wander(last_choice, last_move=1, wins=8), is_sampled=True)
    assert (action["effect"] > 1) == has_effect


def test_a_last_move_that_the_ending_cut_short_does_not_predict_the_reward():
    assert predict_reward(*wander([0, 1, 2, 3], last_move=0.4, wins=3))["reward_auc"] < 0.6

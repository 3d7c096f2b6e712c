"""The comparison of time scales, on games simple enough to play in this process."""

import itertools
import random
import sys

import numpy as np
import pytest

from mla_watch import in_trainer

AGENTS, DECISION_SECONDS = 16, 0.1


@pytest.fixture
def compare(monkeypatch):
    """Imports the experiments as the trainer's Python does, and gives what they measure of a world."""
    monkeypatch.syspath_prepend(in_trainer.__path__[0])
    known = set(sys.modules)
    from inspection.sample import SensorSpec
    from playtest.game import Behavior, Decision, View
    from playtest.session import Session

    class Game:
        def __init__(self, world):
            self.world, self.behavior = world, Behavior("Guard", [SensorSpec("Place", (1,))], 1, ())
            self.behavior.seats = {("Guard", index) for index in range(AGENTS)}
            self.behaviors, self.restart = {"Guard": self.behavior}, world.restart

        def step(self, policy):
            before, after = (View([np.array([place])], np.array([place]), None) for place in (0, self.world.move()))
            for seat in sorted(self.behavior.seats):
                self.behavior.decisions += 1
                yield (
                    self.behavior,
                    Decision(seat, before, policy(self.behavior, seat, before), after, 0, 0, False, False),
                )

    def measure(world, seed):
        plan = {"time_scale": 20, "more_scales": [], "seconds": 3600, "environment": {"seed": seed}}
        session = Session(plan, Game(world), write=lambda line: None)
        session.compare_time_scales()
        return session.describe()["behaviors"][0]["time_scales"][0]

    yield measure
    for name in set(sys.modules) - known:
        if name.partition(".")[0] in ("inspection", "playtest"):
            del sys.modules[name]


class SharedPace:
    """Ignores the time scale. All agents see one guard, whose pace changes at each reset."""

    def __init__(self, paces):
        self.paces = paces

    def restart(self, time_scale):
        self.pace = next(self.paces)

    def move(self):
        return self.pace


def luck(seed):
    chance = random.Random(seed)
    return iter(lambda: chance.choice((1, 2, 4)), None)


class Patrol:
    """A guard who gets as far in a second at any time scale."""

    def __init__(self, in_update):
        self.in_update = in_update

    def restart(self, time_scale):
        self.step_seconds, self.seconds = time_scale / 60 if self.in_update else 0.02, 0

    def move(self):
        steps, self.seconds = divmod(self.seconds + DECISION_SECONDS, self.step_seconds)
        return steps * self.step_seconds


@pytest.mark.parametrize("seed", range(8))
def test_luck_that_all_agents_share_is_not_laid_on_the_time_scale(compare, seed):
    assert not compare(SharedPace(luck(seed)), seed)["differs"]


@pytest.mark.parametrize("paces", [[1, 4], [1, 4, 4, 1]])
def test_nor_is_a_cycle_that_runs_on_through_resets(compare, paces):
    assert not compare(SharedPace(iter(paces * 20)), seed=0)["differs"]


@pytest.mark.parametrize("seed", range(8))
def test_neither_time_scale_is_nearly_always_first(compare, seed):
    from playtest.speeds import drawn_orders

    firsts = [order[0] for order in itertools.islice(drawn_orders([1, 20], seed), 11)]
    assert firsts.count(1) in (5, 6)


def test_movement_in_update_shows_as_decisions_with_none(compare):
    found = compare(Patrol(in_update=True), seed=0)
    assert (found["differs"], found["change"]) == (True, {"sensor": "Place", "index": 0})
    assert found["stillness"] == pytest.approx({"at_1": 0, "at_scale": 0.7}, abs=0.05)


def test_the_same_movement_in_fixed_update_plays_the_same(compare):
    assert compare(Patrol(in_update=False), seed=0)["differs"] is False

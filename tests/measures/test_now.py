"""The tally of now ends at the newest summary, and does not favour the short episodes that end first."""

import itertools

import numpy as np
import pytest

from mla_watch.in_trainer.inspection.endings.life_table import STILL_RUNNING, LifeTable
from mla_watch.measures.curves import Curve
from mla_watch.measures.tallies import Tallies
from tests.support import cli
from tests.support.logs import EVERY, write_run
from tests.support.streams import stream_curves

NEVER = 10**9


def by_turns(*plans):
    """A game whose episodes follow these plans in turn, so that its true rate has no luck in it."""
    turns = itertools.cycle(plans)
    return lambda chance, step: next(turns)(chance, step)


def quick(ending):
    return lambda chance, step: (ending, chance.randint(10, 40))


def out_of_time(chance, step):
    return "Max Step", 500


def ever_later(chance, step):
    return "goal", int((20 + step / 100) * chance.uniform(0.7, 1.3))


def without_ages(curves):
    """As an earlier release logged them."""
    return {tag: values for tag, values in curves.items() if not tag.startswith("Watch/Now")}


def tallies_of(curves):
    found = {}
    for tag, values in curves.items():
        points = [((index + 1) * EVERY, value) for index, value in enumerate(values) if value is not None]
        found[tag] = Curve(*map(np.array, zip(*points, strict=True)))
    return Tallies(found)


def error_of(now, truth):
    """How far the rate is from the truth. Of a few episodes, one more or less is several points, and is let pass."""
    return abs(now.shares.get("+1", 0) - truth) - (1 / now.episodes if now.is_few else 0)


def test_the_estimate_is_that_of_aalen_and_johansen():
    table = LifeTable()
    for age, label in [(1, "a"), (3, "b"), (3, "a"), (5, "b")]:
        table.end(age, label)
    table.censor([2, 6])
    # One of 6 ends at age 1, two of 4 at age 3, and one of 2 at age 5.
    expected = {"a": 1 / 6 + 5 / 24, "b": 5 / 24 + 5 / 24, STILL_RUNNING: 5 / 24}
    assert table.incidence().shares == pytest.approx(expected)
    # An episode that was 4 decisions old at the start was not at risk before that.
    assert table.incidence(ages_at_start=[4]).shares["a"] == pytest.approx(1 / 5 + 4 / 15)


@pytest.mark.parametrize("horizon", [64, 1000])
@pytest.mark.parametrize(
    ("plans", "truth"),
    [
        pytest.param([quick("goal"), out_of_time], 0.5, id="areas reach Max Step together"),
        pytest.param([quick("goal")] * 4 + [out_of_time], 0.8, id="most succeed"),
        pytest.param([quick("wall"), ever_later], 0.5, id="episodes grow longer"),
    ],
)
def test_the_rate_is_within_five_points_or_absent_at_every_summary(plans, truth, horizon):
    tallies = tallies_of(stream_curves(by_turns(*plans), summaries=60, horizon=horizon))
    errors = []
    for step in range(int(tallies.steps[0]), 61 * EVERY, EVERY):
        now, _ = tallies.until(step).latest()
        assert now.steps[1] == step
        if not now.unfinished:
            errors.append(error_of(now, truth))
    assert len(errors) >= 40
    assert max(errors) <= 0.05


@pytest.mark.parametrize("logged", [dict, without_ages])
def test_now_is_the_long_episodes_of_late_and_not_the_many_short_ones_before(logged):
    def game(chance, step):
        return ("wall", 20) if step < 15_000 else ("goal", int(step / 50 * chance.uniform(0.8, 1.2)))

    curves = logged(stream_curves(game, summaries=80))
    write_run("r", curves)
    assert cli.behavior("r")["success_rate"] == pytest.approx(1)
    tallies = tallies_of(curves)
    now, first = tallies.latest()
    assert now.steps[0] >= 35_000 and now.steps[1] >= 78_000 and now.is_few
    assert first.shares == {"-0.5": 1}
    rates = tallies.share_curve(["+1"])
    assert (rates.steps[-1], rates.values[-1]) == (tallies.steps[-1], pytest.approx(1))


def test_a_run_without_ages_does_not_favour_short_episodes_either():
    tallies = tallies_of(without_ages(stream_curves(by_turns(quick("goal"), out_of_time), summaries=60)))
    assert max(error_of(tallies.until(step * EVERY).latest()[0], 0.5) for step in range(20, 61)) <= 0.05


def test_there_is_no_rate_once_episodes_stop_ending():
    curves = stream_curves(lambda chance, step: ("goal", 20 if step < 5000 else NEVER), summaries=30)
    now, first = tallies_of(curves).latest()
    assert (now.unfinished, now.episodes, first.shares) == (1, 0, {"+1": 1})
    write_run("r", curves)
    assert cli.behavior("r")["success_rate"] is None
    assert [cli.run(*command).code in (0, 1) for command in (["check", "r"], ["report", "r"], ["runs"])] == [True] * 3


@pytest.mark.parametrize("horizon", [32, 1000])
def test_a_summary_in_the_middle_of_a_wave_of_endings_leaves_none_unfinished(horizon):
    tallies = tallies_of(stream_curves(lambda chance, step: ("Max Step", 40), summaries=12, areas=32, horizon=horizon))
    shares = [tallies.until(step * EVERY).latest()[0].shares for step in range(2, 13)]
    assert shares == [{"Max Step": 1}] * 11


def test_many_short_episodes_are_simply_counted():
    now, _ = tallies_of(stream_curves(by_turns(quick("goal"), quick("wall")), summaries=20)).latest()
    assert (now.is_estimate, now.is_few, now.unfinished) == (False, False, 0)

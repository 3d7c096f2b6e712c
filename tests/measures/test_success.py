"""A success rate that clearly rises is progress, whatever the reward's noise."""

import numpy as np
import pytest

from mla_watch.measures.curves import Curve
from mla_watch.measures.success import success_trend
from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.runs.diagnose import diagnosis_of, replay
from mla_watch.runs.lookup import RunFinder
from mla_watch.runs.models.doubts import warnings_for
from mla_watch.verdict.snapshot import snapshot_of
from tests.support import cli
from tests.support.inspection import Roller, records_of, write_inspected_run
from tests.support.logs import LESSON, REWARD, curriculum, flat, learning, line, noisy, write_run
from tests.support.rewards import rate_curves

RISING, STUCK = line(0.05, 0.6), [0.2] * 60


def watched(rates, more=(), **log):
    write_run("r", flat() | dict(more) | rate_curves(rates), **log)
    return replay(RunFinder().find_one("r"), WatchConfig())


@pytest.mark.parametrize(("rates", "is_progress"), [(RISING, True), (STUCK, False)])
def test_under_a_flat_reward_only_a_rising_rate_is_progress(rates, is_progress):
    (behavior,) = watched(rates).behaviors
    verdict = cli.behavior("r")["verdict"]
    assert cli.warned("r") == ([] if is_progress else ["reward-flat"])
    assert verdict["answers"][0]["answer"] == ("yes" if is_progress else "no")
    assert verdict["answers"][0]["detail"].startswith("success rate went from") == is_progress
    assert verdict["next_step"].startswith("The success rate has risen") == is_progress
    assert behavior.monitor.has_plateaued != is_progress
    assert bool(list(warnings_for(behavior.curves, cli.behavior("r")["last_step"], []))) != is_progress
    assert snapshot_of(behavior.monitor, ()).gains_success == is_progress


@pytest.mark.parametrize(("rates", "speaks"), [(RISING, False), (STUCK, True)])
def test_no_suspect_speaks_while_it_rises(rates, speaks):
    looks = records_of(Roller())
    for look in looks:
        look["actions"][1]["effect"] = 0.3
    write_inspected_run("r", flat() | rate_curves(rates), looks)
    assert ("action-no-effect" in cli.run("check", "r").out) == speaks


def test_a_rate_that_has_levelled_off_is_a_plateau_and_no_warning():
    (behavior,) = watched(learning(start=0.05, end=0.7)).behaviors
    assert behavior.monitor.has_plateaued
    assert cli.warned("r") == []
    verdict = cli.behavior("r")["verdict"]
    assert (verdict["status"], verdict["changes"]) == ("levelled", [])
    assert "a reward of -1" in verdict["next_step"]


def test_a_collapse_of_both_is_still_a_warning():
    rates = [*line(0.05, 0.8, 45), *[0.3] * 15]
    watched(rates, {REWARD: noisy(rates)})
    assert cli.open_warnings("r") == ["reward-collapse"]


def test_a_rise_in_an_earlier_lesson_or_under_self_play_is_no_progress():
    rates = [*line(0.05, 0.6, 30), *[0.6] * 30]
    assert watched(rates).behaviors[0].curves.success.has_risen
    assert not watched(rates, {"Self-play/ELO": [1200] * 60}).behaviors[0].curves.success.has_risen
    later = watched(rates, {LESSON: [0] * 30 + [1] * 30}, config=curriculum(0.5))
    assert not later.behaviors[0].curves.success.has_risen


def test_live_equals_replay_though_a_summary_comes_in_pieces():
    path = write_run("r", flat() | rate_curves([0.1] * 35 + line(0.1, 0.7, 25)))
    whole = path.read_bytes()
    path.write_bytes(whole[:500])
    live = replay(RunFinder().find_one("r"), WatchConfig())
    for start in range(500, len(whole), 333):
        with path.open("ab") as file:
            file.write(whole[start : start + 333])
        live.poll()
        snapshot_of(live.behaviors[0].monitor, ())
    again = replay(RunFinder().find_one("r"), WatchConfig())
    (one,), (other,) = (diagnosis_of(each, "finished").behaviors for each in (live, again))
    assert (one.alerts, one.verdict) == (other.alerts, other.verdict)
    assert [each.is_open for each in one.alerts if each.rule == "reward-flat"] == [False]


@pytest.mark.parametrize(("episodes", "teammates"), [(3, 1), (40, 1), (10, 8)])
def test_chance_is_seldom_taken_for_a_rise(episodes, teammates):
    rng, counts = np.random.default_rng(0), np.full(60, float(episodes * teammates))

    def rises(rates):
        drawn = (rng.binomial(episodes, rates) / episodes for _ in range(200))
        return sum(success_trend(Curve(np.arange(60), each), counts).has_risen for each in drawn)

    assert rises(STUCK) <= 3
    assert rises(line(0.05, 0.8)) >= 180

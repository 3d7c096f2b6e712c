"""Games with so many observations that a sample holds few decisions."""

import numpy as np

from mla_watch.in_trainer.inspection.sample import SensorSpec
from tests.support import cli
from tests.support.inspection import Roller, records_of, write_inspected_run
from tests.support.logs import healthy


class Wide(Roller):
    sensors = (SensorSpec("Vector", (2000,)),)

    def observe(self):
        return [np.tile(super().observe()[0], 500)]


class WideWithAHugeValue(Wide):
    def observe(self):
        (values,) = super().observe()
        values[1900] += 500
        return [values]


def test_a_sound_wide_game_is_cleared_by_its_second_sample():
    first, second = records_of(Wide(), 13_000)
    write_inspected_run("early", healthy(5), [first])
    write_inspected_run("later", healthy(), [first, second])
    answers = [cli.behavior(run)["verdict"]["answers"][-1]["answer"] for run in ("early", "later")]
    assert answers == ["too early", "yes"]


def test_the_last_observations_are_looked_at_too():
    write_inspected_run("r", healthy(), records_of(WideWithAHugeValue(), 1000))
    (alert,) = cli.alerts("r", rule="observation-scale")
    assert "1900" in alert["message"].replace(",", "")

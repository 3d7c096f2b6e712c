"""Advice names only models that are there."""

import math
import re
from pathlib import Path

import pytest

from tests.support import cli
from tests.support.logs import REWARD, VALUE_LOSS, collapsed, healthy, line, noisy, write_run


def advice_with(curves, saved_steps):
    write_run("r", curves)
    for step in saved_steps:
        Path(f"results/r/Seeker/Seeker-{step}.pt").touch()
    Path("results/r/run_logs/timers.json").write_text("{}")
    return cli.behavior("r")["verdict"]["next_step"]


def steps_named(advice):
    return [int(step.replace(",", "")) for step in re.findall(r"step ([\d,]*\d)", advice)]


@pytest.mark.parametrize(
    ("saved", "named"), [([5000, 30_000, 60_000], [30_000]), ([5000, 50_000, 60_000], []), ([], [])]
)
def test_after_a_fall_only_a_good_model_that_is_left_is_named(saved, named):
    assert steps_named(advice_with(collapsed(), saved)) == named


@pytest.mark.parametrize(("saved", "named"), [([20_000, 40_000, 60_000], [40_000]), ([55_000, 60_000], [])])
def test_after_a_nan_only_a_model_from_before_it_is_named(saved, named):
    curves = healthy()
    curves[VALUE_LOSS][45:] = [math.nan] * 15
    advice = advice_with(curves, saved)
    assert steps_named(advice) == named
    assert ("go back" in advice) == bool(named)


@pytest.mark.parametrize(("saved", "is_offered"), [([30_000], True), ([0], False), ([], False)])
def test_resume_is_offered_only_with_a_trained_checkpoint(saved, is_offered):
    advice = advice_with(healthy(30) | {REWARD: noisy(line(0, 0.9, 30))}, saved)
    assert "train for longer" in advice
    assert ("--resume" in advice) == is_offered

"""The figure at the common step is measured as the final one is."""

import pytest

from tests.runs.comparison.helpers import compared, facts
from tests.support.logs import REWARD, healthy, line, noisy, write_run
from tests.support.rewards import rate_curves


@pytest.mark.parametrize(
    ("metric", "curves"),
    [
        ("reward", {REWARD: noisy(line(0, 1, 20), spread=0.1)}),
        ("success", healthy(20) | rate_curves([0.4] * 5 + [0] + [0.4] * 14, episodes=10)),
    ],
)
def test_a_run_that_ends_there_has_one_figure_and_its_longer_twin_has_the_same(metric, curves):
    write_run("short", {tag: values[:6] for tag, values in curves.items()})
    write_run("long", curves)
    (found,) = compared("short", "long", f"--metric={metric}")
    final = facts(found, "final")[0]
    assert final > 0
    assert facts(found, "at_common_step") == pytest.approx([final, final])

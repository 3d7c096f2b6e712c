import io

import pytest
from rich.console import Console

from mla_watch.model.finding import Alert
from mla_watch.verdict.snapshot import BehaviorSnapshot, Gauge, RunSnapshot
from mla_watch.views.live.panel import live_panel

GAUGES = tuple(Gauge(name, 0.5, (0, 1, 2)) for name in ("reward", "value loss", "entropy", "episode length"))
ALERTS = (
    Alert("warning", "", "", rule="reward-flat", fired_step=1),
    Alert("note", "", "", rule="reward-range", fired_step=1),
)


def drawn(behaviors, width=80, height=24, alerts=ALERTS):
    statuses = [BehaviorSnapshot(f"B{n}", 10, 100, 5, GAUGES, (), alerts, "episodes end") for n in range(behaviors)]
    console = Console(file=io.StringIO(), width=width)
    console.print(live_panel([RunSnapshot("run", "training", tuple(statuses))], width, height))
    return console.file.getvalue()


@pytest.mark.parametrize("behaviors", [1, 2, 3, 20])
def test_the_panel_leaves_most_of_a_small_window_to_the_warnings(behaviors):
    assert len(drawn(behaviors).splitlines()) <= 10
    assert "warning: reward-flat" in drawn(behaviors)


def test_there_is_every_gauge_where_there_is_room_and_notes_are_counted():
    assert drawn(1).count("entropy") == 1
    assert drawn(2, 140, 40).count("entropy") == 2
    assert drawn(2).count("warning: reward-flat; 1 note") == 2


@pytest.mark.parametrize("behaviors", [1, 20])
def test_there_is_room_beside_the_panel_for_the_echo_of_ctrl_c(behaviors):
    assert max(map(len, drawn(behaviors).splitlines())) == 80 - len("^C")


def test_many_warnings_do_not_push_out_the_status():
    alerts = tuple(Alert("warning", "", "", rule=f"a-long-rule-{n}", fired_step=1) for n in range(9))
    assert drawn(4, alerts=alerts).count("UNKNOWN") == 4

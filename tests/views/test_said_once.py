"""An alert from the end of a training is left to the verdict that follows."""

import io

import pytest
from rich.console import Console

from mla_watch.model.finding import Alert
from mla_watch.verdict.events import Fired
from mla_watch.verdict.snapshot import RunSnapshot
from mla_watch.views.console.terminal import Terminal
from mla_watch.views.live.screen import Screen


@pytest.mark.parametrize(
    ("is_at_end", "states", "has_verdict", "times"),
    [
        (True, ["ended"], True, 0),
        (False, ["training", "ended"], True, 1),
        (True, ["ended", "starting", "starting"], True, 1),
        (True, ["ended"], False, 1),
    ],
)
def test_it_is_announced_unless_a_verdict_is_next(is_at_end, states, has_verdict, times):
    terminal, written = Terminal(), io.StringIO()
    terminal.console, terminal.is_rich = Console(file=written), False
    with Screen(terminal, keeps_panel=not has_verdict) as screen:
        screen(Fired(Alert("warning", "Seen.", "Try.", rule="no-updates", fired_step=4000), is_at_end=is_at_end))
        for state in states:
            screen(RunSnapshot("r", state))
    assert written.getvalue().count("no-updates") == times

"""`runs` and `compare` fit one screen, however many runs there are."""

import io
import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.runs.comparison.helpers import NO_RULES
from tests.support import cli
from tests.support.logs import REWARD, line, ppo, write_run


class Window(io.StringIO):
    def isatty(self):
        return True


def write_many(behaviors=("Seeker",)):
    """70 runs. The newest two are empty: one has a log with no summary, and one has no log."""
    for index in range(68):
        for behavior in behaviors:
            settings = ppo(tuning={"beta": index / 1000})
            write_run(f"try{index}", {REWARD: line(0, index + 1, 6)}, settings, behavior=behavior)
    for behavior in behaviors:
        write_run("try-silent", {}, behavior=behavior, launch=2)
    Path("results/try-unborn/run_logs").mkdir(parents=True)
    for run_id in ("try-silent", "try-unborn"):
        Path("results", run_id, "run_logs/timers.json").write_text("{}")


def names(shown):
    return re.findall(r"^(?: ?\d+ +\S? +)?(try[\w-]+) .*(?:[A-Z]{5}| - )", shown, re.MULTILINE)


@pytest.mark.parametrize("width", [80, 140])
def test_runs_fits_a_window_and_gives_a_pipe_all(monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    monkeypatch.setenv("LINES", "24")
    monkeypatch.setenv("NO_COLOR", "1")
    write_many()
    piped = names(cli.run("runs").out)
    assert (len(piped), set(piped[-2:])) == (70, {"try-silent", "try-unborn"})

    monkeypatch.setattr("tests.support.cli.io", SimpleNamespace(StringIO=Window))
    shown = cli.run("runs").out
    assert len(shown.splitlines()) == 23
    assert names(shown) == piped[:21]
    assert "49 more runs (2 empty)" in shown
    assert names(cli.run("runs", "--all").out) == piped


@pytest.mark.parametrize("behaviors", [("Seeker",), ("Seeker", "Hider", "Judge", "Ball")])
def test_compare_fits_24_rows_and_counts_the_rest(monkeypatch, behaviors):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("LINES", "24")
    write_many(behaviors)
    shown = cli.run("compare", "try*", NO_RULES).out
    assert len(shown.splitlines()) < 24
    assert names(shown)[:3] == ["try67", "try66", "try65"]
    assert ("Other behaviors" in shown) == (len(behaviors) > 1)
    assert "1 empty run, with no log" in shown
    counted = re.findall(r"And (\d+) more runs \(1 empty\)", shown)
    assert len(names(shown)) + sum(map(int, counted)) == 69 * len(counted) > 0
    everything = names(cli.run("compare", "try*", "--all", NO_RULES).out)
    assert (len(everything), everything[-1]) == (69 * len(behaviors), "try-silent")

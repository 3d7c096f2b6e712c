import re
import time

from tests.support import cli
from tests.support.logs import REWARD, collapsed, healthy, ppo, scalar, write_run


def test_runs_lists_each_run_with_its_state_newest_first(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert "No runs" in cli.run("runs").out
    write_run("[bold]done", collapsed())
    write_run("cut", healthy(20), ppo(max_steps=10**6), root="summaries")
    with write_run("live", {}).open("ab") as file:
        file.write(scalar(REWARD, 1000, 0.5, time.time()))
    listed = cli.run("runs", "--json").json["runs"]
    assert [(run["run_id"], run["state"]) for run in listed] == [
        ("live", "training"),
        ("[bold]done", "finished"),
        ("cut", "idle"),
    ]
    assert listed[1]["behaviors"][0]["open_warnings"] == ["reward-collapse"]
    assert re.search(r"\[bold\]done +Seeker +WORSE +finished +60k +0\.\d+ [▁-█]{8} +1 +\d+d", cli.run("runs").out)


def test_runs_shows_what_there_is_and_exits_2_for_an_unknown_name():
    write_run("good", healthy(5))
    done = cli.run("runs", "good", "missing")
    assert (done.code, cli.run("runs", "good").code) == (2, 0)
    assert "good" in done.out

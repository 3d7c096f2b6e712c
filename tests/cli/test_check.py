import math
import sys
from pathlib import Path

import pytest

from mla_watch.views.formats.json_output import print_json
from tests.support import cli
from tests.support.logs import (
    LESSON,
    REWARD,
    collapsed,
    curriculum,
    healthy,
    write_run,
)


def test_json_has_the_promised_shape_and_the_exit_code_follows_open_warnings():
    write_run("good", healthy())
    write_run("bad", collapsed())
    assert cli.run("check", "good").code == 0
    done = cli.run("check", "bad", "--json")
    assert (done.code, done.json["schema"]) == (1, 1)
    (run,) = done.json["runs"]
    assert (run["run_id"], Path(run["path"]), run["framework"]) == ("bad", Path("results/bad"), "ml-agents")
    (behavior,) = run["behaviors"]
    assert (Path(behavior["path"]), behavior["last_step"]) == (Path("results/bad/Seeker"), 60_000)
    assert behavior["alerts"][0].keys() >= {"rule", "severity", "fired_step", "resolved_step", "message", "advice"}


def test_json_stays_strict_when_the_log_has_nan(capsys):
    write_run("r", healthy() | {REWARD: [math.nan, math.inf] * 30})
    assert cli.warned("r")[0] == "non-finite"
    # No such number reaches the output of `check` today, so the printer of all JSON is given some.
    print_json(runs=[{"values": (math.nan, math.inf, -math.inf, 1.5)}])
    assert cli.Done(0, capsys.readouterr().out, "").json["runs"] == [{"values": [None, None, None, 1.5]}]


def test_checking_writes_nothing():
    write_run("r", collapsed())
    before = sorted(Path.cwd().rglob("*"))
    cli.run("check", "r")
    assert sorted(Path.cwd().rglob("*")) == before


@pytest.mark.skipif(sys.platform == "win32", reason="no such folder can exist there")
def test_names_stay_text():
    write_run("[red]x", collapsed(), behavior="\x1b[2J[bold]")
    out = cli.run("check", "[red]x").out
    assert r"[red]x / \x1b[2J[bold]" in out
    assert "\x1b" not in out


def test_python_objects_in_a_saved_configuration_are_read_around_and_never_built():
    write_run("r", healthy() | {LESSON: [0] * 60}, config=curriculum(5))
    with Path("results/r/configuration.yaml").open("a") as file:
        file.write("debug: !!python/object/apply:os.mkdir [built]\n")
    assert cli.warned("r") == ["lesson-stuck"]
    assert not Path("built").exists()


def test_a_malformed_saved_configuration_is_done_without():
    write_run("r", healthy())
    Path("results/r/configuration.yaml").write_text("a: [\n")
    assert cli.alerts("r") == []

import csv
import io
import json
import math
import re
import sys
import time
import urllib.request
from pathlib import Path

import pytest

import mla_watch
from tests.support import cli
from tests.support.logs import REWARD, ROOT, collapsed, flat, healthy, histogram, ppo, scalar, write_run
from tests.support.session import wait_until


def rows(*arguments):
    done = cli.run("export", *arguments)
    assert done.code == 0, done.err
    return list(csv.DictReader(io.StringIO(done.out)))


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
    assert re.search(r"\[bold\]done +Seeker +finished +60k +0\.\d+ [▁-█]{8} +1 +\d+d", cli.run("runs").out)


def test_export_is_tidy_and_keeps_text_as_text():
    write_run("=r", {REWARD: [-0.5, math.nan], "@tag\x1b[0m": [1]})
    first, formula, _ = sorted(rows("=r"), key=lambda row: (row["step"], row["value"]))
    assert first == {
        "run_id": "'=r",
        "behavior": "Seeker",
        "tag": REWARD,
        "step": "1000",
        "wall_time": "1700000010.0",
        "value": "-0.5",
    }
    assert formula["tag"] == r"'@tag\x1b[0m"
    assert cli.run("export", "=r", "--tag=Env*", "-o", "out/points.jsonl").code == 0
    lines = [json.loads(line) for line in Path("out/points.jsonl").read_text().splitlines()]
    assert [(line["run_id"], line["value"]) for line in lines] == [("=r", -0.5), ("=r", None)]


def test_export_never_overwrites_a_log():
    log = write_run("r", healthy())
    before = log.read_bytes()
    assert cli.run("export", "r", "-o", log).code == cli.run("export", "r", "-o", "results").code == 2
    assert log.read_bytes() == before
    Path("config.yaml").write_text("mine")
    assert cli.run("report", "r", "-o", "config.yaml").code == cli.run("export", "r", "-o", "a.xlsx").code == 2
    assert Path("config.yaml").read_text() == "mine"


def test_a_tag_may_be_a_plain_name_and_an_unknown_one_gets_the_nearest():
    write_run("r", healthy())
    assert {row["tag"] for row in rows("r", "--tag=reward")} == {REWARD}
    done = cli.run("export", "r", "--tag=Policy/Entropi")
    assert done.code == 2
    assert "'Policy/Entropy'" in done.err


def test_episodes_of_ml_agents_are_the_spread_of_each_summary():
    with write_run("r", {REWARD: [2]}).open("ab") as file:
        file.write(histogram(f"{REWARD}_hist", 1000, [1, 1, 3, 3]))
    (row,) = rows("r", "--episodes")
    assert [row[key] for key in ("kind", "count", "min", "mean", "max", "std")] == [
        "summary",
        "4",
        "1.0",
        "2.0",
        "3.0",
        "1.0",
    ]
    assert "one row for each summary" in cli.run("export", "r", "--episodes").err


def test_board_serves_only_the_chosen_runs_on_loopback(start):
    chosen = "one two" if sys.platform == "win32" else "one, two"
    for name in (chosen, "other"):
        write_run(name, healthy())
    port = start("board", "one*", "--port=0").expect(r"http://127.0.0.1:(\d+)")[1]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    served = wait_until(lambda: json.load(direct.open(f"http://127.0.0.1:{port}/data/runs")), "a run to be served")
    assert [Path(name) for name in served] == [Path(chosen, "Seeker")]


def test_the_python_api_loads_diagnoses_and_compares():
    write_run("good", healthy())
    write_run("bad", collapsed())
    run = mla_watch.load_run("bad")
    assert (run.run_id, run.framework, run.behaviors) == ("bad", "ml-agents", ["Seeker"])
    assert REWARD in run.tags()
    assert run.series("reward").values.tolist() == pytest.approx(collapsed()[REWARD])
    assert run.series(REWARD, "Seeker").steps[-1] == run.episodes()[-1].step == 60_000
    assert [alert.rule for alert in mla_watch.diagnose(run).open_warnings] == ["reward-collapse"]
    assert mla_watch.diagnose(Path("results/bad"), ignore=["reward-*"]).open_warnings == []
    assert "good leads bad" in mla_watch.compare(run, "good").behaviors[0].conclusion
    assert len(mla_watch.compare(groups={"a": "g*", "b": [run]}).behaviors[0].groups) == 2
    for mistake in (lambda: mla_watch.load_run("*"), lambda: run.series("nope"), lambda: run.tags("Hider")):
        with pytest.raises(mla_watch.MlaWatchError):
            mistake()


def test_the_api_example_in_the_docs_runs(monkeypatch, capsys):
    import shutil

    shutil.copytree(ROOT / "summaries/exampleRun", "summaries/exampleRun")
    write_run("secondRun", collapsed())
    exec((ROOT / "docs/formats.md").read_text(encoding="utf-8").split("```python")[1].split("```")[0], {})
    assert "reward-collapse" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "name", "content"),
    [
        ("export", "progress.csv", "rollout/ep_rew_mean,time/total_timesteps\n1,64\n"),
        ("export", "result.json", '{"timesteps_total": 1}\n'),
        ("export", "notes", "mine"),
        ("export", "edited.csv", "run_id,behavior,tag,step,wall_time,value,my notes\n"),
        ("report", "index.html", "<!doctype html><title>My game</title>"),
    ],
)
def test_a_file_that_the_command_did_not_write_is_left_alone(command, name, content):
    write_run("r", healthy())
    Path(name).write_text(content)
    done = cli.run(command, "r", "-o", name)
    assert (done.code, Path(name).read_text()) == (2, content)
    assert "left alone" in done.err


@pytest.mark.parametrize(("command", "name"), [("export", "a.csv"), ("export", "a.jsonl"), ("report", "a.html")])
def test_an_empty_file_and_an_earlier_output_are_replaced(command, name):
    Path(name).touch()
    for run in ("first-run", "second-run"):
        write_run(run, healthy())
        assert cli.run(command, run, "-o", name).code == 0
        assert run in Path(name).read_text(encoding="utf-8")


@pytest.mark.parametrize(("command", "name"), [("export", "a.csv"), ("export", "a.jsonl"), ("report", "a.html")])
@pytest.mark.parametrize("edit", [lambda data: data + b"my own row\n", lambda data: data[:-9] + b"#" + data[-8:]])
def test_an_earlier_output_that_the_user_changed_is_left_alone(command, name, edit):
    write_run("r", healthy())
    assert cli.run(command, "r", "-o", name).code == 0
    written = Path(name).read_bytes()
    Path(name).write_bytes(edit(written))
    assert (cli.run(command, "r", "-o", name).code, Path(name).read_bytes()) == (2, edit(written))


def test_runs_shows_what_there_is_and_exits_2_for_an_unknown_name():
    write_run("good", healthy())
    done = cli.run("runs", "good", "missing")
    assert (done.code, cli.run("runs", "good").code) == (2, 0)
    assert "good" in done.out


def test_verdicts_can_be_kept_in_a_set():
    write_run("r", flat(), ppo(tuning={"learning_rate": 1e-7}))
    first, second = (mla_watch.diagnose("results/r").behaviors[0].verdict for _ in range(2))
    assert first.changes
    assert len({first, second}) == 1

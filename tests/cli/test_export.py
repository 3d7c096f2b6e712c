import csv
import io
import json
import math
from pathlib import Path

import pytest

from tests.support import cli
from tests.support.logs import REWARD, healthy, histogram, write_run


def rows(*arguments):
    done = cli.run("export", *arguments)
    assert done.code == 0, done.err
    return list(csv.DictReader(io.StringIO(done.out)))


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
    log = write_run("r", healthy(5))
    before = log.read_bytes()
    assert cli.run("export", "r", "-o", log).code == cli.run("export", "r", "-o", "results").code == 2
    assert log.read_bytes() == before
    Path("config.yaml").write_text("mine")
    assert cli.run("report", "r", "-o", "config.yaml").code == cli.run("export", "r", "-o", "a.xlsx").code == 2
    assert Path("config.yaml").read_text() == "mine"


def test_a_tag_may_be_a_plain_name_and_an_unknown_one_gets_the_nearest():
    write_run("r", healthy(5))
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
    write_run("r", healthy(5))
    Path(name).write_text(content)
    done = cli.run(command, "r", "-o", name)
    assert (done.code, Path(name).read_text()) == (2, content)
    assert "left alone" in done.err


@pytest.mark.parametrize(("command", "name"), [("export", "a.csv"), ("export", "a.jsonl"), ("report", "a.html")])
def test_an_empty_file_and_an_earlier_output_are_replaced(command, name):
    Path(name).touch()
    for run in ("first-run", "second-run"):
        write_run(run, healthy(5))
        assert cli.run(command, run, "-o", name).code == 0
        assert run in Path(name).read_text(encoding="utf-8")


@pytest.mark.parametrize(("command", "name"), [("export", "a.csv"), ("export", "a.jsonl"), ("report", "a.html")])
@pytest.mark.parametrize("edit", [lambda data: data + b"my own row\n", lambda data: data[:-9] + b"#" + data[-8:]])
def test_an_earlier_output_that_the_user_changed_is_left_alone(command, name, edit):
    write_run("r", healthy(5))
    assert cli.run(command, "r", "-o", name).code == 0
    written = Path(name).read_bytes()
    Path(name).write_bytes(edit(written))
    assert (cli.run(command, "r", "-o", name).code, Path(name).read_bytes()) == (2, edit(written))

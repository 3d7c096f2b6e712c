"""CSV logs that are cut, sorted or downloaded."""

import random
from pathlib import Path

import pytest

import mla_watch
from mla_watch.sources.logs.csv import log as csv_log
from mla_watch.sources.logs.tail import FolderTail
from tests.support import cli

STEPS = list(range(9000, 21_000, 1000))
STEP_LAST = "rollout/ep_rew_mean,time/total_timesteps\n" + "".join(f"0.25,{step}\n" for step in STEPS)
HEADER = "Steps,Policy/Entropy,Environment/Cumulative Reward\n"
ROWS = [f"{step},1.4,0.25\n" for step in STEPS]
STEP_FIRST = HEADER + "".join(ROWS)
DOWNLOAD = "Wall time,Step,Value\n1700000000.5,10000,0.1\n1700000010.5,20000,0.3\n"


def steps_of(text, name="log.csv"):
    Path(name).write_text(text)
    assert not cli.alerts(name, rule="log-damaged")
    return mla_watch.load_run(name).series("reward").steps.tolist()


@pytest.mark.parametrize("text", [STEP_LAST, STEP_FIRST], ids=["step last", "step first"])
def test_a_last_line_cut_anywhere_loses_no_other_row(text):
    for cut in range(2, len(text.splitlines()[-1]) + 1):
        assert steps_of(text[:-cut]) in (STEPS[:-1], STEPS), cut
    assert steps_of(text[:-1]) == STEPS


def test_a_cut_line_that_a_spreadsheet_padded_loses_no_other_row():
    assert steps_of(STEP_FIRST + "21,,\n") == STEPS


def test_a_resume_still_replaces_the_steps_that_it_repeats():
    assert steps_of(STEP_FIRST + "".join(ROWS[3:5])) == STEPS[:5]


@pytest.mark.parametrize("rows", [ROWS[::-1], random.Random(1).sample(ROWS, len(ROWS))], ids=["newest first", "mixed"])
def test_a_sorted_table_keeps_its_history(rows):
    assert steps_of(HEADER + "".join(rows)) == steps_of(HEADER + "".join(rows).strip()) == STEPS


def rewards(tail):
    return [e[3] for batch in tail.read() for e in batch if isinstance(e, tuple) and e[0].endswith("Reward")]


def test_live_a_cut_last_line_is_waited_for(monkeypatch):
    path, tail, seen = Path("log.csv"), FolderTail(Path("log.csv")), []
    for length in range(len(HEADER), len(STEP_FIRST) + 1):
        path.write_text(STEP_FIRST[:length])
        assert not tail.is_outdated()
        seen += rewards(tail)
    assert seen == [0.25] * len(STEPS)
    monkeypatch.setattr(csv_log, "QUIET_SECONDS", 0)
    path.write_text(STEP_FIRST + "21000,1.4,0.5")
    assert (rewards(tail), rewards(tail)) == ([], [0.5])
    path.write_text(STEP_FIRST + "21000,1.4,0.55\n")
    assert tail.is_outdated()


@pytest.mark.parametrize(
    "tag", ["Environment_Cumulative Reward", "Environment_Cumulative Reward (1)", "rollout_ep_rew_mean"]
)
def test_a_download_from_tensorboard_is_a_reward_curve(tag):
    assert steps_of(DOWNLOAD, f"run-first_Agent-tag-{tag}.csv") == [10_000, 20_000]
    assert "1700000010.5,0.3" in cli.run("export", ".").out


def test_a_download_that_does_not_name_its_curve_says_so():
    Path("first.csv").write_text(DOWNLOAD)
    assert "name it like" in cli.alerts("first.csv", rule="log-damaged")[0]["message"]


def test_export_fails_when_nothing_is_readable():
    Path("log.csv").write_text("step,milk\n1,2\n")
    assert cli.run("export", "log.csv", "-o", "out.csv").code == 2
    assert not Path("out.csv").exists()

"""When a run is stopped or warned of, and what its journal keeps."""

import sys

import pytest

from mla_watch.launch.train.early_stopping import parse_duration, stop_conditions
from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.rules.context import MachineSample
from mla_watch.runs.config_resolver import ConfigResolver
from mla_watch.runs.follow import RunWatch
from mla_watch.runs.layout import discover
from mla_watch.runs.records.journal import Journal, JournalEntry
from tests.support import cli
from tests.support.checkpoints import RUN, watched
from tests.support.logs import (
    LESSON,
    REWARD,
    collapsed,
    curriculum,
    flat,
    healthy,
    learning,
    ppo,
    write_run,
)
from tests.support.session import practice_config


@pytest.mark.parametrize(
    ("curves", "asked", "reason"),
    [
        (collapsed(), {}, None),
        (collapsed(), {"stop_on": ["reward-collapse"]}, "--stop-on reward-collapse"),
        (collapsed(), {"stop_on": ["warning"]}, "--stop-on reward-collapse"),
        (collapsed(), {"stop_on": ["critical", "entropy-*"]}, None),
        (healthy(top=5), {"stop_on": ["reward-range"]}, None),
        (healthy(), {"reward": 0.8}, "--stop-at-reward"),
        (flat() | {REWARD: [0.1] * 59 + [9]}, {"reward": 0.8}, None),
        (healthy() | {LESSON: [0] * 60}, {"reward": 0.8, "plateau": True}, None),
        (healthy(), {"plateau": True}, "--stop-on-plateau"),
        (healthy() | {REWARD: learning(200)[:60]}, {"plateau": True}, None),
    ],
)
def test_a_run_stops_only_on_what_was_asked(curves, asked, reason):
    write_run("r", curves, ppo(max_steps=10**6), config=curriculum(5))
    watch = RunWatch(discover(RUN)[0], ConfigResolver(RUN, WatchConfig()))
    asked = {"stop_on": [], "reward": None, "plateau": False} | asked
    stop = stop_conditions(**asked, max_time=None, watch_config=WatchConfig()).met(
        watch, watch.poll(), is_training=True
    )
    assert (stop and stop.reason.partition(" at step")[0].removesuffix(" 0.8")) == reason


def test_times_take_units():
    assert [parse_duration(text, "--max-time") for text in ("8h", "90m", "1h 30min", "1.5d", "45s")] == [
        28_800,
        5400,
        5400,
        129_600,
        45,
    ]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--max-time=8"], "such as 8h"),
        (["--stop-on=colapse-reward"], "no rule"),
        (["--stop-on=stalled", "--ignore=stalled"], "can never happen"),
        (["--notify-every=1h"], "Add --notify URL"),
        (["--notify-every=1", "--notify=json://127.0.0.1/s3cr3t"], "--notify-every takes a time"),
        (["--notfy", "json://s3cr3t"], "no flag --notfy"),
        (["--notify=nosuch://user:s3cr3t@host"], "URL number 1"),
    ],
)
def test_bad_overnight_flags_are_refused_before_the_launch(flags, said):
    done = cli.run("train", practice_config(), "--trainer", sys.executable, *flags)
    assert done.code == 2
    assert said in done.err
    assert "s3cr3t" not in done.out + done.err


@pytest.mark.parametrize(
    ("disk", "free", "used", "expected"),
    [
        ([50e9] * 3, 8e9, [1e9] * 3, []),
        ([1e8] * 3, 8e9, [1e9] * 3, ["disk-low"]),
        ([9e9, 8e9, 7e9], 8e9, [1e9] * 3, ["disk-low"]),
        ([19e9, 9e9, 9e9], 8e9, [1e9, 5e9, 5e9], []),
        ([50e9] * 3, 1e8, [1e9] * 3, ["memory-low"]),
        ([50e9] * 3, 4e9, [1e9, 2e9, 3e9], ["memory-low"]),
    ],
)
def test_disk_and_memory_warn_before_they_run_out(disk, free, used, expected):
    write_run("r", healthy())
    watch = watched()
    machine = tuple(MachineSample(100 * n, disk[n], free, used[n]) for n in range(3))
    assert [event.alert.rule for event in watch.tick(machine=machine)] == expected


def test_the_journal_outlives_a_torn_line_and_a_disk_that_cannot_be_written():
    write_run("r", healthy())
    journal, path = Journal(RUN), RUN / "mla_watch/journal.jsonl"
    journal.add(JournalEntry("restart", "First."))
    journal.flush()  # There is no folder yet.
    path.parent.mkdir()
    path.write_text('{"format": 2, "kind": "repair", "text": "From the future.", "new": 1}\n{"format": 1, "kind": "e')
    journal.add(JournalEntry("end", "Second.", ending="failed"))
    journal.flush()
    (run,) = cli.run("check", "r", "--json").json["runs"]
    assert [entry["text"] for entry in run["journal"]] == ["From the future.", "First.", "Second."]
    assert cli.run("runs", "--json").json["runs"][0]["state"] == "failed"

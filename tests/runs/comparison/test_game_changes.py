"""Notes, and what changed in the game, as `runs`, `compare` and `report` show them."""

import copy
from pathlib import Path

from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.runs.records.game import GameRecord
from mla_watch.runs.records.journal import Journal, JournalEntry
from mla_watch.runs.records.launch import LaunchRecord, write_launch
from tests.support import cli
from tests.support.inspection import Roller, records_of, write_inspected_run
from tests.support.logs import healthy, write_run


def launch(run_id, game=None, note=""):
    run = Path("results", run_id)
    (run / "mla_watch").mkdir(exist_ok=True)
    write_launch(run, LaunchRecord({}, [], WatchConfig(), 1.6e9, note=note, game=game))


def changes(*run_ids):
    found = cli.run("compare", *run_ids, "--json").json["behaviors"][0]["game_changes"]
    return {(each["from_run"], each["to_run"]): each["differences"] for each in found}


def report(*run_ids):
    assert cli.run("report", *run_ids).code == 0
    return Path("report.html").read_text(encoding="utf-8")


def test_code_and_build_are_compared_where_both_runs_know_them():
    old, new = GameRecord("a" * 40, {}, "1"), GameRecord("a" * 40, {"<i>.cs": "x"}, "2")
    for run_id, game in {"bare": None, "old": old, "same": old, "new": new}.items():
        write_run(run_id, healthy(6))
        if game:
            launch(run_id, game)
    assert changes("bare", "old", "same") == {}
    assert "in the game, from" not in cli.run("compare", "old", "same", "bare").out
    assert changes("bare", "old", "same", "new") == {
        ("old", "new"): ["The C# code changed in <i>.cs.", "The build changed."]
    }
    for flags in ([], ["--markdown"], ["--csv"]):
        assert "The build changed." in cli.run("compare", "old", "new", *flags).out
    assert "<li>The C# code changed in &lt;i&gt;.cs.</li>" in report("old", "new")


def test_sensors_and_actions_are_compared():
    records = records_of(Roller(), 2100)
    edited = copy.deepcopy(records)
    for record in edited:
        record["sensors"][0]["shape"] = [6]
        record["actions"][1] |= {"kind": "discrete", "index": 0}
    for run_id, each in {"bare": [], "old": records, "same": records, "new": edited}.items():
        write_inspected_run(run_id, healthy(6), each)
    assert changes("bare", "old", "same", "new") == {
        ("old", "new"): [
            "The sensors changed from Vector (size 4) to Vector (size 6).",
            "The actions changed from 2 continuous actions to 1 continuous action and 1 discrete branch (size 3).",
        ]
    }


def test_the_latest_note_is_shown_as_text():
    note = "=[red]<b>more</b> *reward*\x1b[2J"
    write_run("a", healthy(6))
    write_run("b", healthy(6))
    for each in ("first", note, " "):
        launch("a", note=each)
    assert {run["run_id"]: run["note"] for run in cli.run("runs", "--json").json["runs"]} == {"a": note, "b": None}
    assert [run["note"] for run in cli.run("compare", "a", "b", "--json").json["behaviors"][0]["runs"]] == [note, None]
    for command in ("runs", "compare"):
        assert "Note on a: =[red]<b>more</b> *reward*\\x1b[2J" in cli.run(command, "a", "b").out
    assert "&lt;b&gt;more&lt;/b&gt; \\*reward\\*" in cli.run("compare", "a", "b", "--markdown").out
    assert ",'=[red]" in cli.run("compare", "a", "b", "--csv").out
    assert "=[red]&lt;b&gt;more" in report("a")


def test_the_note_of_a_run_that_the_bare_trainer_replaced_is_not_shown():
    for run_id, ended in {"kept": 1.8e9, "replaced": 1.65e9}.items():
        write_run(run_id, healthy(6))
        launch(run_id, note="mine")
        journal = Journal(Path("results", run_id))
        journal.add(JournalEntry("end", "Finished.", time=ended))
        journal.flush()
    notes = {run["run_id"]: run["note"] for run in cli.run("runs", "--json").json["runs"]}
    assert notes == {"kept": "mine", "replaced": None}

import struct
from pathlib import Path

import numpy as np
import psutil
import pytest
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader
from tensorboard.compat.proto import types_pb2
from tensorboard.compat.proto.event_pb2 import Event

from mla_watch.model.logs.entries import Damage
from mla_watch.sources.logs.events import EventDecoder
from mla_watch.sources.logs.history import History
from mla_watch.sources.logs.tail import FolderTail, is_event_file
from tests.support import cli
from tests.support.logs import (
    REWARD,
    SHARED,
    collapsed,
    healthy,
    log_bytes,
    needs_shared_runs,
    record,
    scalar,
    write_log,
    write_run,
)


def read(folder):
    history = History()
    for entries in FolderTail(Path(folder)).read():
        history.take(entries)
    return history


def points(folder, tag=REWARD):
    series = read(folder).series[tag]
    return list(zip(series.steps, series.values, strict=True))


def test_a_later_file_replaces_the_steps_that_it_goes_back_over():
    write_log("b", log_bytes({REWARD: [1, 2, 3, 4], "Other": [1, 2, 3, 4]}))
    write_log("b", log_bytes({REWARD: [7]}, first=3), launch=2)
    assert points("b") == [(1000, 1), (2000, 2), (3000, 7)]
    assert points("b", "Other") == [(1000, 1), (2000, 2)]


def test_steps_may_go_back_or_repeat_inside_a_file():
    write_log("b", b"".join(scalar(REWARD, *point) for point in [(1, 1), (2, 2), (3, 3), (2, 5), (2, 6)]))
    assert points("b") == [(1, 1), (2, 5), (2, 6)]


def test_files_are_read_in_the_order_of_their_timestamps():
    Path("b").mkdir()
    Path("b/events.out.tfevents.999.z").write_bytes(scalar(REWARD, 1, 1))
    Path("b/events.out.tfevents.1000.a").write_bytes(scalar(REWARD, 2, 2))
    assert points("b") == [(1, 1), (2, 2)]


def test_a_scalar_may_be_stored_as_a_tensor():
    forms = [{"float_val": [1.5]}, {"tensor_content": struct.pack("<f", 2.5)}]
    events = [
        Event(step=step, summary={"value": [{"tag": REWARD, "tensor": {"dtype": types_pb2.DT_FLOAT, **form}}]})
        for step, form in enumerate(forms)
    ]
    write_log("b", b"".join(map(record, events)))
    assert points("b") == [(0, 1.5), (1, 2.5)]


def test_a_poll_reads_only_the_new_bytes_waits_on_a_torn_record_and_leaves_no_file_open():
    path = write_log("b", log_bytes(healthy()))
    tail, addition = FolderTail(Path("b")), scalar(REWARD, 61_000, 0.5)
    assert sum(map(len, tail.read())) > 200
    assert list(tail.read()) == []
    polls = []
    for part in (addition[:20], addition[20:]):
        with path.open("ab") as file:
            file.write(part)
        polls.append([entry[:2] for entries in tail.read() for entry in entries])
    assert polls == [[], [(REWARD, 61_000)]]
    assert not [file for file in psutil.Process().open_files() if "tfevents" in file.path]


@pytest.mark.parametrize(
    "change",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(path.read_bytes()[:100]),
        lambda path: path.write_bytes(scalar(REWARD, 5, 5) * 1000),
    ],
    ids=["deleted", "shrunk", "replaced"],
)
def test_a_file_that_changes_under_us_is_read_afresh(change):
    path, tail = write_log("b", log_bytes(healthy())), FolderTail(Path("b"))
    list(tail.read())
    assert not tail.is_outdated()
    change(path)
    assert tail.is_outdated()


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda data: data[:900] + b"\xff" + data[901:2000] + b"\xff" + data[2001:], "has "),
        (lambda data: data + bytes(5000), "NUL bytes"),
        (lambda data: data[:900] + b"garbage" * 50 + data[900:], "has "),
    ],
)
def test_damage_is_skipped_and_said_once(damage, said):
    path = write_run("r", healthy())
    path.write_bytes(damage(path.read_bytes()))
    found = cli.behavior("r")
    (alert,) = found["alerts"]
    assert (alert["rule"], found["last_step"]) == ("log-damaged", 60_000)
    assert said in alert["message"]


def test_a_torn_last_record_is_no_damage():
    path = write_run("r", healthy())
    path.write_bytes(path.read_bytes()[:-7])
    assert cli.alerts("r") == []


@pytest.mark.parametrize(
    ("content", "said"),
    [(b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS"), (b"[[1.7e9, 1000, 0.5]]", "JSON")],
)
def test_a_file_that_is_no_log_is_named_for_what_it_is_and_hides_no_other_run(content, said):
    write_run("bad", {}).write_bytes(content)
    write_run("good", healthy())
    alone, both = cli.run("check", "bad"), cli.run("check", "bad", "good", "--json")
    assert alone.code == 2
    assert said in alone.out
    assert [run["behaviors"][0]["last_step"] for run in both.json["runs"]] == [0, 60_000]


def test_unity_meta_files_are_ignored():
    path = write_run("r", healthy())
    path.with_name(f"{path.name}.meta").write_text("fileFormatVersion: 2\nguid: 0123456789abcdef\n")
    assert cli.alerts("r") == []


def test_alerts_of_an_abandoned_stretch_are_closed_and_superseded():
    write_run("r", collapsed())
    write_run("r", {tag: values[35:] for tag, values in healthy().items()}, launch=2, first=36)
    (alert,) = cli.alerts("r", rule="reward-collapse")
    assert alert["superseded"]
    assert alert["resolved_step"] >= alert["fired_step"]
    assert cli.run("check", "r").code == 0


@pytest.mark.slow
@needs_shared_runs
def test_values_equal_tensorboards_on_a_third_of_the_public_files():
    compared = 0
    for path in sorted((SHARED / "runs").rglob("*tfevents*"))[::3]:
        entries = EventDecoder(path.name).feed(path.read_bytes()) if is_event_file(path.name) else [Damage("", "")]
        if any(isinstance(entry, Damage) for entry in entries):
            continue
        ours = [entry for entry in entries if isinstance(entry, tuple)]
        theirs = [
            (value.tag, event.step, event.wall_time, value.simple_value)
            for event in LegacyEventFileLoader(str(path)).Load()
            for value in event.summary.value
            if value.HasField("simple_value")
        ]
        assert [point[:3] for point in ours] == [point[:3] for point in theirs], path
        np.testing.assert_array_equal([point[3] for point in ours], [point[3] for point in theirs])
        compared += len(ours)
    assert compared > 50_000

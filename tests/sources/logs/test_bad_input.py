"""Whatever the files hold and wherever they are: an answer or a clear error, and never a traceback."""

import csv
import errno
import io
import math
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from google.protobuf.message import DecodeError
from hypothesis import given, settings
from hypothesis import strategies as st
from tensorboard.compat.proto.event_pb2 import Event

from mla_watch.model.config import trainer_schema
from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.runs.diagnose import replay
from mla_watch.runs.layout import discover
from mla_watch.sources.logs.logged_text import parse_logged_settings
from mla_watch.sources.logs.records import masked_crc
from tests.support import cli
from tests.support.logs import (
    ENTROPY,
    LENGTH,
    LESSON,
    POLICY_LOSS,
    REWARD,
    VALUE_LOSS,
    collapsed,
    curriculum,
    healthy,
    histogram,
    ppo,
    record,
    scalar,
    write_run,
)
from tests.support.session import posix_only

TAGS = [
    REWARD,
    LENGTH,
    LESSON,
    VALUE_LOSS,
    POLICY_LOSS,
    ENTROPY,
    "Self-play/ELO",
    "Policy/Learning Rate",
    "Policy/Extrinsic Value Estimate",
]
ODD_NUMBERS = st.floats(width=32) | st.sampled_from([0, 1, -1, 3e38, -3e38, 1e-44])
ODD_SETTINGS = st.sampled_from([0, -1, 1e300, "many", None, True, 0.5, 1000])
KEYS = st.sampled_from(
    [
        *trainer_schema.HOMES,
        "A",
        "curriculum",
        "name",
        "value",
        "completion_criteria",
        "sampler_type",
        "rules",
        "ignore",
        "id",
        1,
        None,
    ]
)
YAML_DATA = st.recursive(
    ODD_SETTINGS | st.sampled_from(["ppo", "sac", "progress", float("nan"), float("inf"), "", 10**400]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


def checked(*arguments):
    """The only behavior in `check --json`, once its exit code is seen to be the one that its alerts call for."""
    done = cli.run("check", *arguments, "--json")
    ((behavior,),) = [run["behaviors"] for run in done.json["runs"]]
    assert behavior["failed_rules"] == []
    # A log that is nothing but damage is bad usage. Only one that stops at step 0 has to be read to tell.
    is_readable = "log-damaged" not in rules_fired(behavior) or behavior["last_step"] or exported(arguments[0])
    has_warning = any(alert["severity"] != "note" and alert["resolved_step"] is None for alert in behavior["alerts"])
    if is_readable:
        assert (done.code, done.err) == (int(has_warning), "")
    else:
        assert done.code == 2
    return done.code, behavior


def rules_fired(behavior):
    return {alert["rule"] for alert in behavior["alerts"]}


def exported(source):
    """The step and value of each point that is read from a log."""
    done = cli.run("export", source)
    return [(int(row["step"]), float(row["value"])) for row in csv.DictReader(io.StringIO(done.out))]


@given(
    st.dictionaries(st.sampled_from(TAGS), st.lists(ODD_NUMBERS, min_size=1, max_size=6), min_size=1),
    st.dictionaries(st.sampled_from(["max_steps", "summary_freq", "hyperparameters", "time_horizon"]), ODD_SETTINGS),
    st.sampled_from([1, 1000, 2**56, -5]),
    st.sampled_from([1, 7, 45]),
)
@settings(max_examples=20)
def test_any_numbers_in_a_log_are_read_and_judged(patterns, odd_settings, every, count):
    curves = {tag: [values[index * len(values) // count] for index in range(count)] for tag, values in patterns.items()}
    with write_run("r", curves, ppo() | odd_settings, config=curriculum(1, 2), every=every).open("ab") as file:
        file.write(histogram(f"{REWARD}_hist", every, next(iter(patterns.values()))))
    write_run("other", healthy(8))

    _, behavior = checked("r", "--goal=reach")

    assert behavior["last_step"] == count * every
    # Where steps go back, each summary replaces the one before.
    if every > 0:
        vital = [value for tag in (REWARD, VALUE_LOSS, POLICY_LOSS, ENTROPY) for value in curves.get(tag, [])]
        assert ("non-finite" in rules_fired(behavior)) == (not all(map(math.isfinite, vital)))
    for command, *options in (["runs"], ["compare", "other"], ["export", "--episodes"], ["report"]):
        assert cli.run(command, "r", *options).code == 0, command


POINTS = [(1000 * index, index / 16) for index in range(1, 13)]
RECORDS = [scalar(REWARD, step, value) for step, value in POINTS]
SOUND_LOG = b"".join(RECORDS)


@given(st.lists(st.tuples(st.integers(0, len(SOUND_LOG) - 30), st.binary(max_size=30)), max_size=4))
@settings(max_examples=40)
def test_damage_to_an_event_file_is_reported_and_loses_only_the_records_that_it_touches(edits):
    data = bytearray(SOUND_LOG)
    for position, junk in edits:
        data[position : position + len(junk)] = junk
    write_run("r", {}).write_bytes(data)
    intact = [point for point, written in zip(POINTS, RECORDS, strict=True) if written in data]

    code, behavior = checked("r")

    assert exported("r") == intact
    assert (code, rules_fired(behavior)) == ((0, set()) if intact == POINTS else (1, {"log-damaged"}))


@given(st.binary(max_size=60))
@settings(max_examples=25)
def test_a_record_with_a_right_checksum_is_damage_only_if_it_is_no_event(payload):
    write_run("r", {}).write_bytes(SOUND_LOG + record(payload))
    try:
        Event.FromString(payload)
    except DecodeError:
        expected = (1, {"log-damaged"})
    else:
        expected = (0, set())
    code, behavior = checked("r")
    assert (code, rules_fired(behavior)) == expected


@pytest.mark.parametrize(
    ("content", "code", "kept"),
    [
        pytest.param(b"", 0, 0, id="empty"),
        pytest.param(SOUND_LOG[:-5], 0, 11, id="torn last record"),
        pytest.param(SOUND_LOG + bytes(100), 1, 12, id="NUL bytes after it"),
        pytest.param(b"junk" * 10 + SOUND_LOG, 1, 12, id="junk before it"),
        pytest.param(bytes(100), 2, 0, id="only NUL bytes"),
        pytest.param(b"version https://git-lfs.github.com/spec/v1\n", 2, 0, id="LFS pointer"),
        pytest.param(b"[[1700000000.0, 1000, 0.5]]", 2, 0, id="JSON"),
    ],
)
def test_each_kind_of_broken_event_file(content, code, kept):
    write_run("r", {}).write_bytes(content)
    found_code, behavior = checked("r")
    assert (found_code, behavior["last_step"]) == (code, 1000 * kept)
    assert rules_fired(behavior) == ({"log-damaged"} if code else set())


def write_csv(body, separator=","):
    Path("log.csv").write_text(f"Steps{separator}{REWARD}\n{body}", encoding="utf-8")


@pytest.mark.parametrize(
    ("body", "code", "points"),
    [
        pytest.param("", 0, [], id="only a header"),
        pytest.param("1000,0.5\n\n2000,1\r\n", 0, [(1000, 0.5), (2000, 1)], id="blank line"),
        pytest.param("1000,None\n2000,1\n", 0, [(2000, 1)], id="no value"),
        pytest.param('"1000","0.5"\n', 0, [(1000, 0.5)], id="quotes"),
        pytest.param("1000,0.5\nnone,2\n3000,1\n", 1, [(1000, 0.5), (3000, 1)], id="no step"),
        pytest.param("1000,0.5\n\0\0\0\n3000,1\n", 0, [(1000, 0.5), (3000, 1)], id="NUL bytes"),
    ],
)
def test_each_kind_of_odd_csv(body, code, points):
    write_csv(body)
    assert checked("log.csv")[0] == code
    assert exported("log.csv") == points


@given(st.text('0123456789.,;-e\r\n" Nonea\0', max_size=120), st.sampled_from([",", ";", "\t"]))
@settings(max_examples=50)
def test_any_csv_ends_with_the_exit_code_that_its_alerts_call_for(body, separator):
    write_csv(body, separator)
    checked("log.csv")


@given(st.text("ab:{}[]|'\t\n 1-,&*!", max_size=80))
def test_any_hyperparameter_text(text):
    assert all(
        isinstance(key, str) and not isinstance(value, dict | list)
        for key, value in parse_logged_settings(text).items()
    )


def is_refused(done):
    """Whether it ended with one clear error that names the file."""
    if done.code == 2:
        assert done.out == ""
        assert "any.yaml" in done.err
    return done.code == 2


def linted():
    """The rules that `lint` warns of in any.yaml, once its exit code is seen to be the one that they call for."""
    done = cli.run("lint", "any.yaml", "--json")
    (file,) = done.json["configs"]
    rules = {finding["rule"] for finding in file["problems"] if finding["severity"] != "note"}
    assert done.code == (1 if rules else 0)
    return rules


@pytest.mark.parametrize(
    ("text", "lint", "as_config", "as_settings"),
    [
        pytest.param("behaviors:\n  Seeker: {trainer_type: ppo}", set(), 0, 2, id="a config"),
        pytest.param("ignore: [reward-flat]", {"config-unknown-key"}, 0, 0, id="settings"),
        pytest.param("", {"config-bad-value"}, 0, 0, id="empty"),
        pytest.param("a: [1", {"config-syntax"}, 2, 2, id="no YAML"),
        pytest.param("[1, 2]", {"config-bad-value"}, 0, 2, id="a list"),
        pytest.param("behaviors:\n  Seeker: {max_steps: many}", {"config-bad-value"}, 0, 2, id="a word for a number"),
        pytest.param("behaviors:\n  Seeker: 3", {"config-bad-value"}, 0, 2, id="a number for a section"),
    ],
)
def test_each_kind_of_yaml_as_a_config_and_as_settings(text, lint, as_config, as_settings):
    write_run("r", healthy(6))
    Path("any.yaml").write_text(text)
    codes = [cli.run("check", "r", f"{flag}=any.yaml").code for flag in ("--config", "--settings")]
    assert (linted(), *codes) == (lint, as_config, as_settings)


@given(YAML_DATA, st.sampled_from(["", "behaviors", "default_settings", "environment_parameters"]))
@settings(max_examples=40)
def test_any_yaml_is_refused_by_name_or_leaves_the_run_readable(data, section):
    write_run("r", healthy(6))
    if section == "default_settings":
        data = {section: data}
    elif section:
        data = {section: {"A": data}}
    Path("any.yaml").write_text(yaml.safe_dump(data, sort_keys=False))
    linted()
    for flag in ("--config=any.yaml", "--settings=any.yaml"):
        if not is_refused(cli.run("check", "r", flag)):
            assert checked("r", flag)[1]["last_step"] == 6000


def huge_record():
    length = struct.pack("<Q", 2**40)
    return length + struct.pack("<I", masked_crc(length)) + scalar(REWARD, 1, 1)


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on address space")
@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("c.yaml", lambda: b"#" * 600_000, "larger than 512 KB"),
        ("c.yaml", lambda: b"[" * 400_000, "nests deeper"),
        ("c.yaml", ALIAS_BOMB.encode, "expands to over"),
        ("c.yaml", lambda: b"a: &a [*a]", "expands to over"),
        ("events.out.tfevents.1", huge_record, "over the limit of 128 MB"),
        ("events.out.tfevents.1", lambda: b"".join(scalar(f"Policy/{n}", 1, 1) for n in range(11_000)), "10,000 tags"),
    ],
    ids=["size", "depth", "aliases", "loop", "record", "tags"],
)
def test_limits_hold_under_a_cap_on_memory_and_processor_time(name, content, said):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    Path(name).write_bytes(content())
    command = [sys.executable, "-m", "mla_watch", "lint" if name.endswith("yaml") else "check", name]
    done = subprocess.run(
        command, capture_output=True, text=True, preexec_fn=cap, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    )
    assert (done.returncode, done.stderr) == (1, "")
    assert said in done.stdout


@posix_only
def test_symlink_loops_dead_links_and_pipes_are_survived():
    log = write_run("r", healthy())
    Path("results/r/again").symlink_to("..")
    Path("results/self").symlink_to("self")
    log.with_name("events.out.tfevents.1.dead").symlink_to("nowhere")
    os.mkfifo(log.with_name("events.out.tfevents.2.pipe"))
    assert cli.behavior("results")["last_step"] == 60_000
    assert cli.run("check", "results/self").code == 2


def test_a_run_may_vanish_and_come_back_while_it_is_followed():
    write_run("r", healthy())
    watch = replay(discover(Path("results"))[0], WatchConfig())
    shutil.rmtree("results")
    assert (watch.poll(), watch.behaviors) == ([], [])
    write_run("r", collapsed(), launch=2)
    assert [event.alert.rule for event in watch.poll()] == ["reward-collapse"]


@pytest.mark.parametrize("error", [errno.ENOSPC, errno.EROFS])
def test_a_write_that_fails_says_why_and_keeps_the_old_file(monkeypatch, error):
    def fail(*arguments):
        raise OSError(error, os.strerror(error))

    write_run("r", healthy())
    cli.run("export", "r", "--episodes", "-o", "out.csv")
    old = Path("out.csv").read_text()
    monkeypatch.setattr("mla_watch.views.formats.export.write_csv", fail)
    done = cli.run("export", "r", "-o", "out.csv")
    assert done.code == 2
    assert os.strerror(error) in done.err
    assert [(path.name, path.read_text()) for path in Path().glob("*out.csv*")] == [("out.csv", old)]

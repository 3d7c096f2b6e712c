"""Whatever the files hold and wherever they are: an answer or a clear error, and never a traceback."""

import errno
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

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
    log_bytes,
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


def answers(*arguments):
    assert cli.run(*arguments).code in (0, 1, 2)


@given(
    st.dictionaries(st.sampled_from(TAGS), st.lists(ODD_NUMBERS, min_size=1, max_size=6), min_size=1),
    st.dictionaries(st.sampled_from(["max_steps", "summary_freq", "hyperparameters", "time_horizon"]), ODD_SETTINGS),
    st.sampled_from([1, 1000, 2**56, -5]),
    st.sampled_from([1, 7, 45]),
)
@settings(max_examples=40)
def test_any_numbers_in_a_log(patterns, odd_settings, every, count):
    curves = {tag: [values[index * len(values) // count] for index in range(count)] for tag, values in patterns.items()}
    with write_run("r", curves, ppo() | odd_settings, config=curriculum(1, 2), every=every).open("ab") as file:
        file.write(histogram(f"{REWARD}_hist", every, next(iter(patterns.values()))))
    write_run("other", healthy(8))
    for command in (["check", "--goal=reach"], ["runs"], ["compare", "other"], ["export", "--episodes"], ["report"]):
        assert cli.run(command[0], "r", *command[1:]).code in (0, 1)


@given(st.lists(st.tuples(st.integers(0, 3000), st.binary(max_size=30)), max_size=5), st.binary(max_size=60))
def test_any_damage_to_an_event_file(edits, payload):
    data = bytearray(log_bytes(healthy(12), ppo()) + record(payload))
    for position, junk in edits:
        data[position : position + len(junk)] = junk
    write_run("r", {}).write_bytes(data)
    answers("check", "r")


@given(st.text('0123456789.,;-e\r\n" Nonea\0', max_size=120), st.sampled_from([",", ";", "\t"]))
def test_any_csv(body, separator):
    Path("log.csv").write_text(f"Steps{separator}{REWARD}\n{body}", encoding="utf-8")
    answers("check", "log.csv")


@given(st.text("ab:{}[]|'\t\n 1-,&*!", max_size=80))
def test_any_hyperparameter_text(text):
    assert all(
        isinstance(key, str) and not isinstance(value, dict | list)
        for key, value in parse_logged_settings(text).items()
    )


@given(YAML_DATA, st.sampled_from(["", "behaviors", "default_settings", "environment_parameters"]))
@settings(max_examples=80)
def test_any_yaml(data, section):
    write_run("r", healthy(6))
    wrapped = {section: {"A": data} if section != "default_settings" else data} if section else data
    Path("any.yaml").write_text(yaml.safe_dump(wrapped, sort_keys=False))
    answers("lint", "any.yaml")
    answers("check", "r", "--config=any.yaml")
    answers("check", "r", "--settings=any.yaml")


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

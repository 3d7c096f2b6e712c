"""`runs` keeps what it found of ended runs, and shows its progress when it is slow."""

import os
import sys
from pathlib import Path
from unittest import mock

import pytest

from mla_watch.runs import overview_cache
from tests.support import cli
from tests.support.logs import collapsed, flat, healthy, write_run
from tests.support.session import posix_only


def listed():
    """The listing, and how many logs were replayed for it."""
    with mock.patch.object(overview_cache, "replay", wraps=overview_cache.replay) as replay:
        return cli.run("runs", "--json").json["runs"], replay.call_count


def warnings(runs):
    return [rule for run in runs for behavior in run["behaviors"] for rule in behavior["open_warnings"]]


def test_a_second_listing_is_the_same_and_reads_no_log():
    write_run("a", collapsed(30))
    write_run("b", {})
    os.utime("results/b", (0, 0))
    (first, read), shown = listed(), cli.run("runs").out
    assert (read, listed()) == (2, (first, 0))
    assert "reward-collapse" in shown


def test_a_changed_log_and_changed_settings_are_seen():
    write_run("a", healthy())
    assert warnings(listed()[0]) == []
    write_run("a", flat())
    assert warnings(listed()[0]) == ["reward-flat"]
    Path("mla-watch.yaml").write_text("ignore: [reward-flat]")
    assert warnings(listed()[0]) == []


@pytest.mark.parametrize("damage", [lambda text: text[: len(text) // 2], lambda text: '{"key": 1}', lambda text: ""])
def test_a_damaged_cache_is_only_slower(damage):
    write_run("a", collapsed(30))
    first, _ = listed()
    (entry,) = Path(os.environ["MLA_WATCH_CACHE"], "runs").iterdir()
    entry.write_text(damage(entry.read_text()))
    assert listed() == (first, 1)


def test_a_cache_that_cannot_be_written_is_only_slower():
    write_run("a", collapsed(30))
    Path(os.environ["MLA_WATCH_CACHE"]).write_text("a file")
    assert listed() == listed()


@posix_only
def test_slow_work_shows_progress_on_a_terminal():
    import pty
    import subprocess

    # It waits for a key, so the bar must come by itself.
    code = "from mla_watch.views.console.progress import each_run\nfor _ in each_run([1, 2]): input()"
    ours, theirs = pty.openpty()
    environment, shown = os.environ | {"TERM": "xterm"}, b""
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stderr=theirs, env=environment) as child:
        os.close(theirs)
        while b"0/2" not in shown:
            shown += os.read(ours, 1000)
        child.communicate(b"\n\n")
    os.close(ours)
    assert (child.returncode, b"Reading runs" in shown) == (0, True)

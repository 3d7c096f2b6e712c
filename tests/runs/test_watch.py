import os
import select
import subprocess
import time
from pathlib import Path

import pytest

from tests.support.logs import REWARD, collapsed, healthy, log_bytes, ppo, scalar, write_run
from tests.support.session import posix_only, wait_until


def append(path, curves, start, end):
    with path.open("ab") as file:
        file.write(log_bytes({tag: values[start:end] for tag, values in curves.items()}, first=start + 1))


def test_it_follows_runs_that_appear_later_and_ends_each_with_a_verdict(start):
    shows_polls = (
        "from mla_watch.runs.many import ManyRuns as M; plain = M.poll; "
        "M.poll = lambda self: (plain(self), open('polled', 'w').close())[0]"
    )
    session = start("watch", program=("-c", f"{shows_polls}; import mla_watch.__main__"))
    session.expect("Watching")
    wait_until(Path("polled").exists, "the first look for runs")
    curves = collapsed()
    logs = [write_run(name, {tag: values[:30] for tag, values in curves.items()}) for name in ("one", "two")]
    session.expect(r"\[two / Seeker\] step 30k")
    assert "WARNING" not in session.output
    append(logs[0], curves, 30, 50)
    session.expect(r"WARNING reward-collapse \[one / Seeker, step 44,000\]")
    append(logs[0], curves, 50, 60)
    session.expect(r"one / Seeker +WORSE")
    assert session.output.count("WARNING reward-collapse [one") == 1


def test_it_waits_for_a_named_run_and_reads_a_replaced_one_afresh(start):
    session = start("watch", "late")
    session.expect("Waiting for it to appear")
    old = write_run("late", healthy(30))
    session.expect(r"\[late / Seeker\] step 30k")
    old.unlink()
    write_run("late", collapsed(30), launch=2)
    session.expect("WARNING reward-collapse")
    assert "REWOUND" not in session.output


def on_terminal(start, env):
    """What `watch` writes to a terminal for a run that collapsed."""
    import pty

    write_run("r", collapsed(), ppo(max_steps=100_000)).open("ab").write(scalar(REWARD, 61_000, 0.1, time.time()))
    ours, theirs = pty.openpty()
    start("watch", "r", stdout=theirs, stderr=subprocess.DEVNULL, env={"TERM": "xterm", "PYTHONUTF8": "1"} | env)
    written = bytearray()

    def has_status():
        while select.select([ours], [], [], 0.3)[0]:
            written.extend(os.read(ours, 65536))
        return b"episode length" in written.replace(b"\r\n", b" ")

    wait_until(has_status, lambda: repr(written), 60)
    return bytes(written)


@posix_only
def test_a_terminal_gets_a_panel_with_pace_sparklines_and_phase(start):
    shown = on_terminal(start, {}).decode()
    for part in ("step 61k of 100k", "█", "falling", "entropy", "reward-collapse", "\x1b["):
        assert part in shown


@posix_only
@pytest.mark.parametrize("env", [{"NO_COLOR": "1"}, {"PYTHONIOENCODING": "cp1252"}])
def test_no_color_and_old_code_pages_get_plain_lines(start, env):
    shown = on_terminal(start, env)
    assert b"WARNING reward-collapse" in shown
    assert shown.isascii()
    assert b"\x1b" not in shown

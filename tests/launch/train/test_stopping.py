"""Whatever happens to the watcher, the real trainer saves its model."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.session import SUMMARY_LINE, posix_only, practice_config, wait_until
from tests.support.startup import shows_freeze

pytestmark = pytest.mark.trainer
MODEL = Path("summaries/r/PracticeGame.onnx")
BREAK_EVERYTHING = """
import mla_watch.rules.curves.reward_range, mla_watch.views.live.screen, mla_watch.sources.logs.tail, mla_watch.cli
def broken(*arguments): raise ZeroDivisionError
read, calls = mla_watch.sources.logs.tail.FolderTail.is_outdated, iter([broken] * 3)
mla_watch.sources.logs.tail.FolderTail.is_outdated = lambda tail: next(calls, read)(tail)
mla_watch.rules.curves.reward_range.window = mla_watch.views.live.screen.status_line = broken
mla_watch.cli.main()
"""


def train(start, *flags, max_steps=500_000, **more):
    return start("train", practice_config(max_steps=max_steps), "--run-id=r", "--practice", *flags, **more)


def has_a_summary():
    return any(b"Cumulative" in path.read_bytes() for path in Path("summaries").glob("r/*/events*"))


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize("names", [["SIGTERM"], ["SIGINT", "SIGINT"]], ids="+".join)
def test_signals_stop_the_trainer_once_even_where_sigint_was_inherited_as_ignored(start, names):
    session = train(start, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN))
    session.expect(SUMMARY_LINE)
    # Held still, so that it cannot finish saving between the signals.
    (trainer := session.trainer()).suspend()
    for name, said in zip(names, ("is saving the model", "Saving is under way"), strict=False):
        session.process.send_signal(getattr(signal, name))
        session.expect(said)
    trainer.resume()
    assert session.finish() == 0
    assert "Run r was interrupted" in session.output
    assert ("Saving is under way" in session.output) == (len(names) == 2)
    assert MODEL.exists()
    assert Path("summaries/r/run_logs/training_status.json").exists()
    assert session.family() == []


@pytest.mark.slow
@posix_only
def test_closing_the_terminal_saves_the_model(start):
    import fcntl
    import pty
    import termios

    def take_terminal():
        fcntl.ioctl(0, termios.TIOCSCTTY)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests may run under nohup.

    ours, theirs = pty.openpty()
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs, "env": {"TERM": "xterm"}}
    session = train(start, start_new_session=True, preexec_fn=take_terminal, **terminal)
    os.close(theirs)
    wait_until(has_a_summary, "a summary")
    os.close(ours)
    assert session.finish() == 0
    assert MODEL.exists()
    assert session.family() == []


@pytest.mark.slow
@posix_only
def test_the_third_ctrl_c_kills_and_leaves_no_frozen_game(start):
    session = train(start, "--practice-fault=hang@1500", env=shows_freeze())
    wait_until(Path("frozen").exists, "the game to freeze")
    for said in ("is saving the model", "Saving is under way", "Killing"):
        session.interrupt()
        session.expect(said)
    assert session.finish() == 128 + signal.SIGKILL
    assert session.family() == []


@pytest.mark.slow
@posix_only
def test_with_no_watcher_left_a_frozen_game_still_ends_with_the_trainer(start):
    session = train(start, "--practice-fault=hang@1500", env=shows_freeze())
    wait_until(Path("frozen").exists, "the game to freeze")
    trainer = session.trainer()
    session.process.kill()
    trainer.terminate()
    wait_until(lambda: not session.family(), "every process to end", 60)
    assert MODEL.exists()


@pytest.mark.slow
def test_a_closed_stdout_costs_nothing(start):
    reader, writer = os.pipe()
    session = train(start, max_steps=1100, stdout=writer, stderr=subprocess.DEVNULL)
    os.close(writer)
    os.close(reader)
    assert session.finish() == 0
    assert MODEL.exists()


def test_exceptions_in_a_rule_the_reader_and_the_display_cost_nothing(start):
    session = train(start, max_steps=6000, program=("-c", BREAK_EVERYTHING))
    assert session.finish() == 0
    for said in ("Reading the run failed", "The rule reward-range failed", "Drawing failed", "Run r finished"):
        assert session.output.count(said) == 1
    assert MODEL.exists()


@pytest.mark.xdist_group("editor port")
def test_giving_up_before_play_is_pressed_leaves_the_run_id_free(start):
    session = start("train", practice_config(), "--run-id=group/r")
    session.expect("Press Play")
    session.interrupt()
    assert session.finish() == 0
    assert not Path("summaries").exists()
    assert session.family() == []


@pytest.mark.slow
def test_a_failed_launch_removes_only_a_folder_that_it_made(start):
    Path("summaries/mine").mkdir(parents=True)
    Path("summaries/mine/notes.txt").write_text("keep")
    for flags in (["--run-id=new"], ["--run-id=mine", "--force"]):
        session = start("train", practice_config(), "--env=./NoSuchGame", *flags)
        assert session.finish() == 1
        assert "failed" in session.output
        assert "NoSuchGame" in Path(session.expect("Trainer's output: (.*)")[1]).read_text(encoding="utf-8")
    assert [path.name for path in Path("summaries").iterdir()] == ["mine"]
    assert Path("summaries/mine/notes.txt").read_text() == "keep"

"""The trainer's exceptions get their right cause, and none is hidden."""

import ast
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

from mla_watch.launch.failures.known import CAUSES, LAST_RESORTS
from mla_watch.launch.process.control_dir import ControlDir
from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.wording import command_line
from mla_watch.runs.diagnose import replay
from mla_watch.runs.layout import discover
from mla_watch.system.ports import free_ports
from tests.support import cli
from tests.support.games import odd_game
from tests.support.logs import write_run
from tests.support.session import SUMMARY_LINE, posix_only, practice_config
from tests.support.trainer_output import fact, script_trainer, traceback

# Modules that `mlagents-learn` does not run.
UNUSED = r"tests|/envs/|registry|push_to|load_from_hf|upgrade_config"
# Only a bug, or a program that calls the Python API, can raise these.
NO_USERS_MISTAKE = (
    r"NotImplementedError|KeyError|IndexError|Empty|AgentBufferKey|not of same length|Registering Object"
    r"|No Unity environment is loaded|does not correspond to an existing agent group|should not have happened"
    r"|two side channels"
)


def message_of(node):
    if isinstance(node, ast.Constant):
        return str(node.value)
    if isinstance(node, ast.FormattedValue):
        return "7"
    return "".join(map(message_of, ast.iter_child_nodes(node)))


@pytest.mark.trainer
def test_every_exception_in_the_trainers_source_has_a_cause(real_trainer):
    where = "import sysconfig; print(sysconfig.get_path('purelib'))"
    packages = Path(subprocess.check_output([real_trainer.python, "-c", where], text=True).strip())
    raised = [
        f"{ast.unparse(node.exc.func)}: {message}"
        for path in packages.glob("mlagents*/**/*.py")
        if not re.search(UNUSED, path.relative_to(packages).as_posix())
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call)
        if (message := "".join(map(message_of, node.exc.args)))
    ]
    assert len(raised) > 80
    patterns = [NO_USERS_MISTAKE, *(pattern for pattern, _ in (*CAUSES, *LAST_RESORTS))]
    assert [text for text in raised if not any(re.search(pattern, text) for pattern in patterns)] == []


@pytest.mark.slow
@pytest.mark.trainer
@posix_only
@pytest.mark.parametrize(
    ("oddity", "said"),
    [
        ("infinite", "sent an infinite number in observation 0 of"),
        ("small-camera", "is 16 by 16, and `vis_encode_type: simple` needs at least 20 by 20"),
        ("old-camera", "mla-watch setup --mlagents 0.30.0"),
    ],
)
def test_what_the_game_sends(oddity, said):
    done = cli.run("train", practice_config(), f"--env={odd_game(oddity)}", f"--base-port={free_ports(1)}")
    assert done.code == 1
    assert said in done.words.partition("Cause: ")[2]
    assert "mla-watch doctor" not in done.words


@pytest.mark.slow
@pytest.mark.trainer
@pytest.mark.parametrize(
    ("changes", "flags", "code", "said"),
    [
        ({"behavioral_cloning": {"demo_path": "no such.demo"}}, [], 1, "`demo_path` names no such.demo"),
        ({}, ["--curriculum=lessons"], 2, "under `environment_parameters`"),
    ],
)
def test_what_the_user_typed(changes, flags, code, said):
    done = cli.run("train", practice_config(**changes), "--practice", "--no-lint", *flags)
    assert done.code == code
    assert said in done.words.partition("Cause: ")[2]
    assert "mla-watch doctor" not in done.words


FAILS_AS_ON_CUDA = """
from mlagents.trainers import learn
from mlagents.trainers.ppo.optimizer_torch import TorchPPOOptimizer
def update(*_):
    raise RuntimeError("Expected all tensors to be on the same device")
TorchPPOOptimizer.update = update
learn.main()
"""


@pytest.mark.slow
@pytest.mark.trainer
@posix_only
def test_a_dead_learning_thread_is_shown_saves_and_fails_the_run(start, real_trainer):
    script = script_trainer(FAILS_AS_ON_CUDA, real_trainer.python)
    config = practice_config(threaded=True)
    session = start("train", config, "--run-id=r", "--practice", "--max-time=4m", "--trainer", script)
    assert session.finish() == 1
    assert re.search(r"(?s)learning thread died of RuntimeError.*Stopping because.*Fix: Set `threaded", session.output)
    assert "Run r failed" in session.output
    assert Path("summaries/r/PracticeGame.onnx").exists()
    assert session.family() == []
    for said in (session.output, cli.run("check", "r").out):
        assert "Next: The last launch failed" in said


@pytest.mark.slow
@pytest.mark.trainer
@pytest.mark.xdist_group("editor port")
def test_an_editor_that_goes_silent_has_not_left_play_mode(start):
    session = start("train", practice_config(max_steps=10**6), "--timeout-wait=10")
    session.expect("Press Play")
    game = start("practice")
    session.expect(SUMMARY_LINE)
    game.close()
    assert session.finish() == 1
    assert "Cause: The Unity Editor did not answer for 10 s: it crashed, froze or was paused." in session.output
    assert "Stop Play mode and press Play again" in session.output
    assert not re.search("(left|leaving) Play mode", session.output)


def scripted(output, code, *flags):
    script = script_trainer(f"print({output!r})\nraise SystemExit({code})")
    return cli.run("train", practice_config(), "--trainer", script, *flags)


@posix_only
def test_a_traceback_that_the_trainer_survives_is_shown_once():
    chain = f"{traceback('OSError: inner')}\nDuring handling of the above exception, another exception occurred:\n\n"
    done = scripted(f"Exception in thread Thread-9:\n{chain}{traceback('KeyError: 5')}{traceback('KeyError: 5')}", 0)
    assert (done.code, done.out.count("The trainer reports KeyError: 5")) == (0, 1)
    assert "inner" not in done.out


@posix_only
@pytest.mark.parametrize("line", ["KeyError: 5", "ImportError: libcudnn.so.9"])
def test_an_unknown_failure_or_a_broken_install_points_to_doctor(line, monkeypatch):
    done = scripted(f"[INFO] Connected to Unity environment\n{traceback(line)}", 1)
    monkeypatch.setenv("MLA_WATCH_TRAINER", sys.executable)
    assert "ML-Agents is not installed in this Python" in cli.run_printed(done.out, "doctor").words


@posix_only
def test_weights_that_do_not_fit_are_not_tried_again():
    done = scripted(fact("unfit-weights", behavior="Car", change="2 observations became 3"), 1, "--auto-resume=2")
    assert "the weights that it was to start from: for Car, 2 observations became 3." in done.words
    assert "is not started again" in done.out


@pytest.mark.parametrize("name", ["Game.exe", "Game"])
def test_a_build_given_as_the_config(name):
    Path(name).write_bytes(b"\x7fELF\x02\x01\x00\xff")
    done = cli.run("train", name, "--trainer", sys.executable, "--no-lint")
    assert done.code == 2
    assert f"{name} is a built game, not a config" in done.err


@pytest.mark.parametrize(
    ("interval", "expected"),
    [(1000, [[], ["warning"], [], []]), (50_000, [[], [], ["note"], ["warning"]])],
)
def test_no_first_summary_is_a_stall_once_a_slow_game_would_have_had_one(monkeypatch, interval, expected):
    path = write_run("r", {}, {}, config={"behaviors": {"Seeker": {"summary_freq": interval}}})
    watch, began, fired = replay(discover(path.parent.parent)[0], WatchConfig()), time.monotonic(), []
    clock = iter(range(0, 10_000, 30))
    for until in (90, 270, 4000, 5100):
        fired.append([])
        while (now := next(clock)) < until:
            monkeypatch.setattr(time, "monotonic", lambda now=now: began + now)
            fired[-1] += [event.alert.severity for event in watch.tick()]
    assert fired == expected


@posix_only
@pytest.mark.parametrize(("folder", "target"), [("results", "my run; (2)"), ("other", "other/my run; (2)")])
def test_the_suggested_watch_command_can_be_pasted(folder, target):
    run = Path(folder, "my run; (2)")
    with ControlDir(run).claimed(run.name), pytest.raises(MlaWatchError) as refusal, ControlDir(run).claimed(run.name):
        pass
    assert shlex.split(str(refusal.value).split("`")[1]) == ["mla-watch", "watch", target]


def test_commands_are_quoted_for_windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert command_line("watch", r"a\b", "R&D", "my runs\\") == r'watch a\b "R&D" "my runs\\"'

"""When the game goes silent, Unity's log says why."""

import os
import sys
from pathlib import Path

import pytest

from mla_watch.launch.failures.game_log import GameLog
from mla_watch.sources.config.run_options import CommandLine, RunOptions
from mla_watch.sources.config.trainer_config import TrainerConfig
from tests.support import cli
from tests.support.session import posix_only, practice_config

NULL = "NullReferenceException: Object reference not set to an instance of an object\n"
IN_UPDATE = NULL + "  at Scoreboard.Update () [0x00001] in <9a1b>:0 \n\n"
AT_CLOSING = (
    NULL + "  at Car.CollectObservations (Unity.MLAgents.Sensors.VectorSensor sensor) [0x00006] in <9a1b>:0 \n"
    "  at Unity.MLAgents.Agent.OnDisable () [0x00080] in <77aa>:0 \n\n"
)
NAN_IN_EDITOR = (
    "ArgumentException: NaN obs passed to AddFloatObs.\n"
    "Unity.MLAgents.Sensors.VectorSensor.AddFloatObs (System.Single obs) (at Library/VectorSensor.cs:131)\n"
    "Car.CollectObservations (Unity.MLAgents.Sensors.VectorSensor sensor) (at Assets/Car.cs:18)\n"
    "Unity.MLAgents.Agent.SendInfoToBrain () (at Library/Agent.cs:1098)\n\n"
)
HEALTHY = (
    "Display 0 'Office 24\"': 1920x1080 (primary device).\n"
    " GL_ARB_sync GL_KHR_no_error GL_EXT_texture_object\n"
    "ERROR: Shader Custom/Water shader is not supported on this GPU\n"
    "Fallback handler could not load library Game_Data/Mono/libextra.so\n"
)


class Build:
    def __init__(self):
        self.now, options = 0, RunOptions(CommandLine(None, ("--env=Game", "--run-id=r")), TrainerConfig({}))
        self.path = options.folder / "run_logs/Player-0.log"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.log = GameLog(options, None, lambda: self.now)

    def passes(self, seconds, logging=""):
        for _ in range(seconds):
            self.now += 1
            with self.path.open("a") as file:
                file.write(logging)
            self.log.poll()


@pytest.mark.parametrize(
    ("playing", "last_words", "silent", "is_blamed"),
    [
        ("", IN_UPDATE, "", True),
        (IN_UPDATE, "", IN_UPDATE, True),
        (IN_UPDATE, IN_UPDATE, "", False),
        ("", "", AT_CLOSING, False),
    ],
    ids=["once, as it went silent", "all through the silence", "lived with, until a freeze", "only as it closes"],
)
def test_an_exception_explains_a_timeout_only_if_it_goes_with_the_silence(playing, last_words, silent, is_blamed):
    game = Build()
    game.passes(100, playing)
    game.log.note_progress()
    game.passes(1, last_words)
    # The trainer waits for an answer, and as long again for the build to close.
    game.passes(120, silent)
    assert bool(game.log.behind_timeout(60)) == bool(game.log.behind_stall()) == is_blamed


@pytest.mark.parametrize(("changes", "seconds", "lesson"), [(1, 1, ("wall", "L1")), (1, 200, None), (0, 1, None)])
def test_a_lesson_is_named_only_if_it_changed_just_before(changes, seconds, lesson):
    game = Build()
    for number in range(changes + 1):
        game.log.hear(f"[INFO] Parameter 'wall' is in lesson 'L{number}' and has value 'Float: value=2.0'.")
    game.passes(seconds)
    game.passes(60, IN_UPDATE)
    assert game.log.behind_timeout(60).lesson == lesson


def test_only_whole_lines_on_a_failure_are_quoted():
    game = Build()
    game.passes(1, HEALTHY + AT_CLOSING)
    assert game.log.quotes(60) == ()
    crash = "Caught fatal signal - signo:11 code:1 errno:0 addr:0x18"
    game.passes(1, f"{'x' * 300_000}Exception: the end of a long line\n{HEALTHY}{crash}\n")
    assert game.log.quotes(60) == (f"Player-0.log: {crash}",)


def test_a_build_that_fails_as_it_did_last_time_is_heard_again():
    Build().passes(1, "Crash!!!\n")
    game = Build()
    game.passes(1)
    assert game.log.quotes(60) == ()
    game.path.write_text("Crash!!!\n")
    os.utime(game.path, (1, 1))
    game.passes(1)
    assert game.log.quotes(60) == ("Player-0.log: Crash!!!",)


@posix_only
def test_a_nan_in_the_editor_is_found_in_the_log_that_the_shared_one_points_to(monkeypatch, tmp_path):
    # Only the Editor writes these logs, so a script stands for both it and the trainer.
    monkeypatch.setenv("HOME", str(tmp_path))
    own = tmp_path / "My Game/Logs/Editor.log"
    moved = f"Logs moved to project-relative Editor.log file, and subsequent logs will only be written there.\n{own}\n"
    shared = {tmp_path / folder / "Editor.log": moved for folder in (".config/unity3d", "Library/Logs/Unity")}
    for path, text in {own: IN_UPDATE, **shared}.items():
        path.parent.mkdir(parents=True)
        path.write_text(text)
    script = Path("mlagents-learn").absolute()
    script.write_text(
        f"#!{sys.executable}\nimport sys\nopen({str(own)!r}, 'a').write({NAN_IN_EDITOR!r})\n"
        "print('[INFO] Connected to Unity environment', flush=True)\n"
        "sys.exit('UnityTimeOutException: The Unity environment took too long to respond.')\n"
    )
    script.chmod(0o755)
    said = " ".join(cli.run("train", practice_config(), "--trainer", script).out.partition("Cause: ")[2].split())
    assert "An observation in Car.CollectObservations (Assets/Car.cs:18) is NaN" in said
    assert "Decision Requester" not in said


@pytest.mark.trainer
@pytest.mark.parametrize(
    ("fault", "live_words", "said"),
    [
        ("throws", "to the trainer. NullReferenceException", ["WalkerAgent.cs:27"]),
        pytest.param(
            "lesson-throws",
            "or so. Unity's log has an exception in WalkerAgent",
            ["WalkerAgent.cs:25", "just after `goal_distance` went to the lesson 'Distance1'"],
            marks=pytest.mark.slow,
        ),
    ],
)
def test_an_exception_that_stops_all_sending_is_the_cause(start, fault, live_words, said):
    Path("mla-watch.yaml").write_text("thresholds: {stalled: {seconds: 4, waits: 1}}")
    flags = [f"--practice-fault={fault}", "--timeout-wait=15", "--max-lifetime-restarts=0", "--seed=1"]
    session = start("train", practice_config(), "--practice", *flags)
    assert session.finish() == 1
    live, _, cause = " ".join(session.output.split()).partition("Cause: ")
    assert all(part in cause for part in said), session.output
    assert live_words in live
    assert "Decision Requester" not in session.output
    assert "The game froze" not in session.output
    assert session.family() == []

"""Advice that depends on Unity's own settings, or on the kind of build."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from mla_watch.launch.failures.explain import explain
from mla_watch.launch.failures.game_log import GameLog
from mla_watch.launch.failures.silence import hang
from mla_watch.launch.flags import Flags
from mla_watch.launch.plan import make_plan
from mla_watch.launch.train.callbacks.base import Poll
from mla_watch.launch.train.callbacks.project import ReadProject
from mla_watch.sources.config.run_options import CommandLine
from mla_watch.sources.project.assets.replicator import REPLICATOR
from tests.support.session import posix_only
from tests.support.trainer_output import CONNECTED, TIMED_OUT, output_of
from tests.support.unity import UnityProject, agent_source

SOURCE = agent_source("sensor.AddObservation(transform.position);")


def launched(*flags):
    """The options, the reading of the project, and what was said of it."""
    Path("c.yaml").write_text("behaviors:\n  Car:\n    trainer_type: ppo\n")
    plan = make_plan(CommandLine.parse(["c.yaml", *flags]), Flags())
    events = []
    output = SimpleNamespace(is_listening=True, has_connected=False, behaviors=[])
    folder = SimpleNamespace(is_adopted=False)
    callback = ReadProject(plan, 1.0, folder, output, {"mlagents": "1.1.0"}, set(), events.append)
    callback.on_poll(Poll(True, is_stopping=False))
    return plan.options, callback.reading, " ".join(getattr(event, "text", "") for event in events)


def failure(options, reading, last_line):
    output = output_of(CONNECTED + last_line)
    return explain(options, output, GameLog(options, None), 1, False, reading)


@pytest.mark.parametrize(
    ("setting", "members", "flags", "blames_setting", "blames_loop"),
    [
        (0, "", [], True, False),
        (1, "", [], False, True),
        (0, "", ["--no-graphics"], False, True),
        (0, "void Start() { Application.runInBackground = true; }", [], True, True),
        (None, "", [], True, True),
    ],
)
def test_a_silent_build_is_told_of_run_in_background(setting, members, flags, blames_setting, blames_loop):
    project = UnityProject().agent(agent_source(members=members))
    if setting is not None:
        project.write("ProjectSettings/ProjectSettings.asset", f"PlayerSettings:\n  runInBackground: {setting}\n")
    options, reading, _ = launched("--env=./Game", *flags)
    timed_out = failure(options, reading, TIMED_OUT)
    for fix in (timed_out.fix, hang(options, reading).fix):
        assert ("Run In Background" in fix, "endless loop" in fix) == (blames_setting, blames_loop)


@posix_only
@pytest.mark.parametrize(
    ("game", "tried", "command"),
    [
        ("My Game.app", "/b/My Game.app/Contents/MacOS/Car", "chmod -R +x '/b/My Game.app/Contents/MacOS'"),
        ("Game", "/b/Game.app/Contents/MacOS/Game", "chmod -R +x /b/Game.app/Contents/MacOS"),
        ("./Game", "/b/Game.x86_64", "chmod +x /b/Game.x86_64"),
    ],
)
def test_chmod_is_advised_for_the_program_itself(game, tried, command):
    options, reading, _ = launched(f"--env={game}")
    line = f'Error when trying to launch environment. For example "chmod -R 755 {tried}"'
    fix = failure(options, reading, line).fix
    assert f"`{command}`" in fix
    assert ("_Data" in fix) == (".app" not in tried)


@pytest.mark.parametrize(
    ("package", "fields", "flags", "warns"),
    [
        ("3.0.0", "  buildOnly: 1\n", ["--num-areas=4"], True),
        ("4.2.0", "  numAreas: 1\n", ["--num-areas=4"], True),
        ("3.0.0", "  buildOnly: 0\n", ["--num-areas=4"], False),
        ("2.3.0-exp.3", "  numAreas: 1\n", ["--num-areas=4"], False),
        ("3.0.0", "  buildOnly: 1\n", ["--num-areas=4", "--env=./Game"], False),
        ("3.0.0", "  buildOnly: 1\n", [], False),
    ],
)
def test_areas_that_the_editor_will_not_make_are_warned_of(package, fields, flags, warns):
    UnityProject(package=package).agent(SOURCE, (REPLICATOR, fields))
    assert ("Build Only" in launched(*flags)[2]) == warns

"""Where and how `evaluate` plays: its window, its build, and behaviors that come and go."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from mla_watch.in_trainer.hooks.presence import SHORT_ABSENCE, Presence
from mla_watch.launch.evaluate import lineup
from mla_watch.system.ports import free_ports
from tests.support import cli
from tests.support.games import visitor_game
from tests.support.launches import plan_of_play
from tests.support.logs import healthy, ppo, write_run
from tests.support.session import posix_only

AS_SAVED = {"width": 84, "height": 84, "capture_frame_rate": 60, "time_scale": 20}


def planned(*flags, run="r"):
    return plan_of_play(*flags, run=run).options


@pytest.mark.parametrize(
    ("saved", "flags", "expected"),
    [
        ({}, [], (84, 84, 60)),
        ({}, ["--time-scale=1"], (1280, 720, 0)),
        ({}, ["--time-scale=0"], (1280, 720, 0)),
        ({"width": 1920, "height": 1080}, ["--time-scale=1"], (1920, 1080, 0)),
        ({}, ["--time-scale=1", "--width=300", "--height=200", "--capture-frame-rate=30"], (300, 200, 30)),
    ],
)
def test_normal_speed_gets_a_real_window_and_the_real_clock(saved, flags, expected):
    write_run("r", healthy(), config={"behaviors": {"Seeker": ppo()}, "engine_settings": AS_SAVED | saved})
    options = planned(*flags)
    # The trainer takes a flag over the config.
    engine = options.config.section("engine_settings") | options.command.given
    assert tuple(int(engine[key]) for key in ("width", "height", "capture_frame_rate")) == expected


def test_the_build_of_a_bare_run_is_found_from_another_folder(monkeypatch):
    write_run("r", healthy(), config={"behaviors": {"Seeker": ppo()}, "env_settings": {"env_path": "Builds/Game"}})
    (builds := Path("Builds").resolve()).mkdir()
    (builds / "Game.exe").touch()
    assert planned().game == "Builds/Game"
    monkeypatch.chdir("..")
    assert planned(run="project/results/r").game == str(builds / "Game")
    assert planned("--env=Builds/Game", run="project/results/r").game == "Builds/Game"


def test_a_behavior_that_never_comes_is_given_up_without_a_reset():
    presence = Presence(1000)
    presence.step(1999)
    assert (presence.is_gone, presence.needs_reset) == (False, False)
    presence.step(1)
    presence.game_was_reset()
    assert presence.is_gone
    presence.see()
    assert not presence.is_gone


def test_a_behavior_that_only_a_reset_brings_back_is_not_waited_for_again():
    presence = Presence(1000)
    for wait in (1000, SHORT_ABSENCE):
        presence.see()
        presence.step(wait - 1)
        assert not presence.needs_reset
        presence.step(1)
        assert presence.needs_reset
        presence.game_was_reset()


def guest_of(*visit):
    Path("visit").write_text(json.dumps(visit))
    done = cli.run("evaluate", "r", "--episodes=5", "--only=final", "--json")
    assert done.code == 0, done.err
    guest, host = done.json["behaviors"]
    assert [entry["episodes"] for entry in host["models"]] == [5]
    return sum(entry["episodes"] for entry in guest["models"]), " ".join(guest["notes"]), done.err


@pytest.mark.slow
@pytest.mark.trainer
@posix_only
def test_behaviors_that_come_and_go_and_the_commands_that_train_prints(monkeypatch):
    monkeypatch.setattr(lineup, "LEAST_CUT_OFF", 250)
    settings = {"max_steps": 200, "summary_freq": 40, "network_settings": {"hidden_units": 4}}
    Path("c.yaml").write_text(yaml.safe_dump({"behaviors": {"Host": settings, "Guest": settings}}))
    Path("Builds").mkdir()
    shutil.move(visitor_game(), "Builds")
    flags = ["--env=Builds/visitor.x86_64", f"--base-port={free_ports(1)}", "--width=100", "--height=100"]
    trained = cli.run("train", "c.yaml", "--run-id=r", "--no-lint", "--ignore=*", "--details", *flags)
    assert trained.code == 0, trained.out + trained.err

    assert cli.run_printed(trained.out, "evaluate").code == 0
    engine = {"window": [1280, 720], "time_scale": [1], "capture_frame_rate": [0]}
    assert json.loads(Path("engine.json").read_text()) == engine
    assert "Its last `evaluate` gave a mean reward of 1 in 10" in cli.run_printed(trained.out, "model").words
    assert sorted(path.name for path in Path("Assets/Models").iterdir()) == ["r-Guest.onnx", "r-Host.onnx"]

    # It comes after the host has played all its episodes, and leaves after two of its own.
    episodes, notes, said = guest_of(220, 2, 99)
    assert (episodes, "left the game" in notes) == (5, False)
    assert "Waiting for an agent with the Behavior Name Guest" in said
    episodes, notes, _ = guest_of(0, 2, 1)
    assert (episodes, "left the game" in notes) == (2, True)

    shutil.move("Builds", "Moved")
    monkeypatch.chdir("..")
    lost = cli.run("evaluate", "project/results/r")
    assert lost.code == 1
    assert "run this in the folder where you trained" in " ".join(lost.err.split())

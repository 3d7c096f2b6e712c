"""What changed in the project between runs, as `compare`, `report`, `retry` and `runs` show it."""

import itertools
import shutil
from pathlib import Path

import pytest

from mla_watch.launch.fingerprints import record_game
from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.runs.records.game import GameRecord
from mla_watch.runs.records.launch import LaunchRecord, write_launch
from mla_watch.runs.records.project import record_project, write_project_record
from mla_watch.sources.config.run_options import CommandLine, RunOptions
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.sources.project.reader import read_project
from tests.support import cli
from tests.support.logs import healthy, ppo, write_run
from tests.support.unity import GameObject, UnityProject, agent_source, behavior, rays, requester

OLD, NEW = "AddReward(-0.01f);", "if (a<b) AddReward(-0.5f);"
TIMES = itertools.count(1_600_000_000)


def save(*more, act=OLD, **settings):
    return UnityProject().agent(agent_source(act=act), *more, **settings)


def launch(run_id, *arguments, has_record=True, tuning=None, **more):
    write_run(run_id, healthy(20), ppo(20_000), behavior="Car")
    run, started = Path("results", run_id), next(TIMES)
    (run / "mla_watch").mkdir(exist_ok=True)
    config = {"behaviors": {"Car": ppo(tuning=tuning or {})}}
    write_launch(run, LaunchRecord(config, list(arguments), WatchConfig(), started, **more))
    if has_record:
        write_project_record(run, record_project(read_project(Path.cwd()), started))


def changes(*run_ids):
    found = cli.run("compare", *run_ids, "--json").json["behaviors"][0]["game_changes"]
    return [sentence for each in found for sentence in each["differences"]]


@pytest.fixture
def retry(monkeypatch):
    def start_training(terminal, *_):
        terminal.say("It trains.")
        return 1

    monkeypatch.setattr("mla_watch.cli.launching.start_training", start_training)
    return lambda run_id: cli.run("retry", run_id).words


def test_lines_and_settings_are_shown_after_the_project_is_gone_and_shared_only_when_asked():
    save(rays(), fields="  speed: 5\n  token: sesame\n")
    launch("a", game=GameRecord("a" * 40, {}))
    save(rays(("Wall", "Goal")), act=NEW, max_step=900, fields="  speed: 7.5\n  token: open\n")
    launch("b", game=GameRecord("a" * 40, {"Game/Assets/Scripts/CarAgent.cs": "1", "Wall.cs": "1"}))
    shutil.rmtree("Assets")
    assert [each for each in changes("a", "b") if each != "CarAgent: token changed."] == [
        "CarAgent: Max Step changed from 500 to 900.",
        "CarAgent: Detectable Tags of Rays changed from [Wall] to [Wall, Goal].",
        "CarAgent: speed changed from 5 to 7.5.",
        "Assets/Scripts/CarAgent.cs changed in line 12.",
        "The C# code changed in Wall.cs.",
    ]
    assert f"- CarAgent.cs:12 {OLD} + CarAgent.cs:12 {NEW}" in cli.run("compare", "a", "b").words
    assert NEW in cli.run("compare", "a", "b", "--markdown", "--with-source").out
    cli.run("report", "a", "b")
    cli.run("report", "a", "b", "--with-source", "-o", "source.html")
    assert "if (a&lt;b) AddReward(-0.5f);" in Path("source.html").read_text(encoding="utf-8")
    printed = [cli.run("compare", "a", "b", flag).out for flag in ("--markdown", "--csv")]
    for shared in (*printed, Path("report.html").read_text(encoding="utf-8")):
        assert "Max Step changed from 500 to 900" in shared
        assert "-0.5f" not in shared
        assert "sesame" not in shared


def test_comments_layout_other_games_playing_and_missing_records_are_no_change():
    other = save()
    other.asset(
        "Scenes/Sea.unity", GameObject("S", behavior("Ship"), (other.script(agent_source(name="Ship"), "Ship"), ""))
    )
    launch("a")
    save(act=f"// A step costs.\r\n\r\n\t{OLD.replace('(', ' (')}")
    other.script(agent_source(name="Ship", act=NEW), "Ship")
    launch("b")
    save(max_step=1)
    launch("b", "--inference")
    launch("c", has_record=False)
    assert changes("a", "b", "c") == []


def test_one_copy_that_was_changed_is_named():
    project = UnityProject()
    script = (project.script(agent_source()), "  MaxStep: 500\n")
    for run_id, period in {"a": 5, "b": 2}.items():
        cars = (
            GameObject(name, behavior(), script, requester(each)) for name, each in {"Red": 5, "Blue": period}.items()
        )
        project.asset("Scenes/Main.unity", *cars)
        launch(run_id)
    assert changes("a", "b") == ["CarAgent on Blue: Decision Period changed from 5 to 2."]


def test_a_rewritten_script_is_cut_to_fit_a_screen():
    save()
    launch("a")
    save(act="\n".join(f"AddReward({each}f);" for each in range(100)))
    launch("b")
    shown = cli.run("compare", "a", "b").out
    assert shown.count("AddReward") == 10
    assert "Not shown: 91 more lines." in shown


def test_retry_trains_once_a_saved_setting_or_a_line_has_changed(retry):
    save()
    launch("a")
    shown = retry("a")
    assert "No change was found" in shown
    assert "It trains." not in shown
    save(act=NEW, max_step=900)
    shown = retry("a")
    assert all(each in shown for each in ("Since then: CarAgent: Max Step changed from 500 to 900.", NEW, "It trains."))


def test_edits_that_the_build_lacks_are_no_change_of_the_game(retry):
    Path("Build_Data").mkdir()
    Path("Build_Data/level0").write_text("scene")
    game = record_game(RunOptions(CommandLine.parse(["--env=Build"]), TrainerConfig({})))
    save()
    launch("a", "--env=Build", game=game)
    save(max_step=900)
    shown = retry("a")
    assert "Build the game again" in shown
    assert "It trains." not in shown
    launch("b", "--env=Build", game=game, retry_of="../a")
    assert "same build" in changes("a", "b")[-1]
    assert cli.run("runs", "b", "--json").json["runs"][0]["changes"] == []


def test_runs_shows_each_parent_and_change_in_80_columns(monkeypatch):
    save()
    launch("first")
    save(act=NEW, max_step=900)
    launch("second", retry_of="../first", tuning={"beta": 0.01, "learning_rate": 1e-4})
    launch("third", "--seed=3", initialize_from="first/mla_watch/best", has_record=False)
    launch("first", "--resume")
    found = {run["run_id"]: (run["parent"], run["changes"]) for run in cli.run("runs", "--json").json["runs"]}
    assert found == {
        "first": (None, []),
        "second": (
            "first",
            ["Max Step 500 to 900", "CarAgent.cs edited", "learning_rate 3e-4 to 1e-4", "beta 0.001 to 0.01"],
        ),
        "third": ("first", ["seed unset to 3"]),
    }
    monkeypatch.setenv("COLUMNS", "80")
    assert "second is from first: Max Step 500 to 900, CarAgent.cs edited and 2 more\n" in cli.run("runs").out
    shutil.rmtree("results/first")
    assert "second is from first\n" in cli.run("runs").out

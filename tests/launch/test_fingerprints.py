"""What a launch records of the game, on real repositories and on folders laid out as Unity builds."""

import shutil
import subprocess
from pathlib import Path

import pytest

from mla_watch.launch import fingerprints
from mla_watch.runs.differences.between import differences_between
from mla_watch.runs.differences.sentences import game_sentences
from mla_watch.runs.differences.version import RunVersion
from mla_watch.runs.records.game import GameRecord
from mla_watch.sources.config.run_options import CommandLine, RunOptions
from mla_watch.sources.config.trainer_config import TrainerConfig

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


def differences(old, new):
    return game_sentences(differences_between(RunVersion(game=old), RunVersion(game=new)))


@pytest.fixture(autouse=True)
def time_enough(monkeypatch):
    monkeypatch.setattr(fingerprints, "GIT_SECONDS", 60)
    monkeypatch.setattr(fingerprints, "ALL_SECONDS", 60)


def record(*flags, project="."):
    return fingerprints.record_game(
        RunOptions(CommandLine(None, flags), TrainerConfig({})), project and Path(project).resolve()
    )


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def git(*words):
    subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *words], check=True)


def commit():
    git("add", ".")
    git("commit", "-qm", "Save")


@needs_git
def test_edits_of_scripts_are_named_and_their_text_is_not_kept(monkeypatch):
    git("init", "-q")
    write("Assets/Agent.cs", "one")
    write("Assets/Old.cs", "old")
    first = record()
    assert (first.commit, sorted(first.scripts)) == (None, ["Assets/Agent.cs", "Assets/Old.cs"])
    commit()
    clean = record()
    write("config/notes.txt", "no code")
    write("Game/Library/PackageCache/a/Unity.cs", "not the user's")
    assert differences(clean, record()) == []
    write("Assets/Agent.cs", "AddReward(secret)")
    write("Assets/New folder/Gegner é.cs", "new")
    Path("Assets/Old.cs").unlink()
    index = Path(".git/index").read_bytes()
    monkeypatch.chdir("config")
    edited = record(project="..")
    monkeypatch.chdir("..")
    assert Path(".git/index").read_bytes() == index
    assert "secret" not in repr(edited)
    assert differences(clean, edited) == [
        "The C# code changed in Assets/Agent.cs, Assets/New folder/Gegner é.cs, Assets/Old.cs."
    ]
    assert differences(edited, record()) == []
    write("Assets/Agent.cs", "three")
    last = record()
    assert differences(edited, last) == ["The C# code changed in Assets/Agent.cs."]
    commit()
    (only,) = differences(last, record())
    assert only.startswith(f"The git commit changed from {last.commit[:8]} to ")


@needs_git
def test_what_cannot_be_learnt_is_unknown_and_no_difference(monkeypatch):
    Path(".git").mkdir()
    assert record("--env=no/such/build") == GameRecord()
    git("init", "-q")
    write("A.cs", "a")
    write("G_Data/level0", "a")
    known = record("--env=G")
    assert known.scripts
    assert known.build
    assert differences(known, GameRecord()) == differences(GameRecord(), known) == []
    monkeypatch.setenv("PATH", "")
    assert record("--env=G") == GameRecord(build=known.build)
    monkeypatch.setattr(fingerprints, "ALL_SECONDS", 0)
    assert record("--env=G") == GameRecord()


@pytest.mark.parametrize(
    ("env", "data", "code"),
    [
        ("b/G.exe", "b/G_Data", "b/G_Data/Managed/Assembly-CSharp.dll"),
        ("b", "b/G_Data", "b/GameAssembly.dll"),
        ("b/G v1.2", "b/G v1.2_Data", "b/GameAssembly.so"),
        ("b/G.x86_64", "b/G_Data", "b/G_Data/sharedassets0.assets"),
        ("G.app", "G.app/Contents/Resources/Data", "G.app/Contents/Frameworks/GameAssembly.dylib"),
    ],
)
def test_a_build_changes_with_its_code_and_not_by_being_played(env, data, code):
    write(f"{data}/level0", "scene")
    write(code, "reward 1")
    before = record(f"--env={env}")
    write(f"{data}/ML-Agents/Timers/Scene_timers.json", "{}")
    write(code, "reward 1")
    assert differences(before, record(f"--env={env}")) == []
    write(code, "reward 2")
    assert differences(before, record(f"--env={env}")) == ["The build changed."]


@needs_git
def test_a_commit_is_only_that_of_the_repository_which_tracks_the_project():
    git("init", "-q")
    write("Tracked/ProjectSettings/ProjectVersion.txt", "one")
    commit()
    write("Visitor/ProjectSettings/ProjectVersion.txt", "two")
    assert record(project="Tracked").commit
    assert record(project="Visitor") == record(project=None) == GameRecord()

"""What `train` decides before the trainer runs, and how it finds one."""

import importlib.util
import json
import os
import sys
from pathlib import Path

import pytest

from mla_watch.launch.install import installed
from mla_watch.launch.install.trainer import NoTrainer, find_trainer
from mla_watch.sources.config.run_options import CommandLine, RunOptions
from mla_watch.sources.config.trainer_config import TrainerConfig
from tests.support import cli
from tests.support.session import posix_only, practice_config

without_own_trainer = pytest.mark.skipif(bool(importlib.util.find_spec("mlagents")), reason="this Python has mlagents")


def recorder(folder="bin"):
    """Stands in for the trainer only to show its arguments, which the real one does not print."""
    script = Path(folder, "mlagents-learn").absolute()
    script.parent.mkdir(exist_ok=True)
    script.write_text(f"#!{sys.executable}\nimport json, sys\njson.dump(sys.argv[1:], open('seen.json', 'w'))\n")
    script.chmod(0o755)
    return script


@posix_only
def test_every_flag_reaches_the_trainer_as_typed():
    flags = ["--run=a b", "--env", "./G; rm x", "--train", "--new-flag", "3", "-z", "--num-envs=2"]
    game = ["--env-args", "--strict", "--help", "--", "*"]
    done = cli.run(
        "train", "--strict", practice_config(), *flags, "--trainer", recorder(), "--game-flag=--strict", *game
    )
    assert done.code == 0, done.err
    assert json.loads(Path("seen.json").read_text()) == ["game.yaml", *flags, *game]


def test_a_config_note_is_shown_whole_and_once():
    Path("c.yaml").write_text("default_settings: {max_steps: 400000, summary_freq: 5000}\nbehaviors: {A: {}, B: {}}")
    notes = cli.run("lint", "c.yaml", "--json").json["configs"][0]["problems"]
    note = next(note for note in notes if note["rule"] == "config-no-checkpoint")
    shown = " ".join(cli.run("train", "c.yaml", "--trainer=missing").out.split())
    assert (note["severity"], shown.count(f"{note['message']} {note['fix']}")) == ("note", 1)


@pytest.mark.parametrize(
    ("in_yaml", "flags", "folder"),
    [
        ({}, [], "results/ppo"),
        ({"run_id": "y", "results_dir": "out"}, [], "out/y"),
        ({"run_id": "y", "results_dir": "out"}, ["--run", "f", "--results=there"], "there/f"),
        ({}, ["--run-id=a", "--env-args", "--run-id=b"], "results/a"),
        ({"results_dir": "out"}, [f"--run-id={Path(os.sep, 'abs').absolute()}"], Path(os.sep, "abs").absolute()),
    ],
)
def test_the_folder_is_where_the_trainer_puts_it(in_yaml, flags, folder):
    options = RunOptions(CommandLine.parse(["c.yaml", *flags]), TrainerConfig({"checkpoint_settings": in_yaml}))
    assert options.folder == Path(folder)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--run-id=taken"], "already exists"),
        (["--run-id=takn", "--resume"], "Did you mean 'taken'?"),
        (["--resu"], "ambiguous"),
        (["--run-id="], "run-id is empty"),
        (["--practice", "--env=./Game"], "Leave out --env"),
        (["--practice-fault=blind"], "Add --practice"),
        (["--practice", "--practice-fault=blnd"], "Choose from"),
        (["--practice", "--practice-fault=blind@soon"], "not a step"),
        (["--trainer=nowhere/python"], "does not exist"),
    ],
)
def test_a_launch_that_cannot_work_is_refused_with_the_cause(flags, said):
    Path("summaries/taken").mkdir(parents=True)
    done = cli.run("train", practice_config(), "--trainer", sys.executable, *flags)
    assert done.code == 2
    assert said in done.err
    assert list(Path("summaries").iterdir()) == [Path("summaries/taken")]


def test_a_misspelt_flag_gets_the_nearest():
    shown = cli.run("train", practice_config(), "--runid=x", "--stritc", "--trainer=no/such/python").out
    assert "Did you mean --run-id?" in shown
    assert "Did you mean --strict?" in shown


def test_resume_in_the_yaml_counts_too():
    config = practice_config(top={"checkpoint_settings": {"resume": True, "run_id": "gone"}})
    assert "no run 'gone'" in cli.run("train", config, "--trainer", sys.executable).err


@without_own_trainer
def test_with_no_trainer_it_names_setup(monkeypatch):
    monkeypatch.setenv("PATH", "")
    done = cli.run("train", "--practice")
    assert done.code == 2
    assert "mla-watch setup" in done.err


@posix_only
@without_own_trainer
def test_the_flag_beats_the_variable_which_beats_path_which_beats_the_built_one(monkeypatch):
    monkeypatch.setenv("PATH", "")
    built = installed.python_in(installed.NEWEST.folder)
    built.parent.mkdir(parents=True)
    built.touch()
    with pytest.raises(NoTrainer):
        find_trainer()  # A build that was cut short has no marker.
    (installed.NEWEST.folder / installed.READY_FILE).write_text('{"format": 1}')
    assert find_trainer().python == built
    monkeypatch.setenv("PATH", str(recorder("on_path").parent))
    assert find_trainer().script.parent.name == "on_path"
    monkeypatch.setenv("MLA_WATCH_TRAINER", str(recorder("variable")))
    assert find_trainer().script.parent.name == "variable"
    assert find_trainer(str(recorder("flag"))).script.parent.name == "flag"


@posix_only
@without_own_trainer
def test_on_a_terminal_it_offers_setup_and_says_the_size(start):
    import pty
    import select

    ours, theirs = pty.openpty()
    session = start("train", "--practice", stdin=theirs, stdout=theirs, stderr=theirs, env={"PATH": ""})
    os.write(ours, b"n\n")
    assert session.finish() == 2
    shown = b""
    while select.select([ours], [], [], 0)[0]:
        shown += os.read(ours, 65536)
    assert b" GB" in shown
    assert b"setup` now?" in shown

from pathlib import Path

import pytest

from tests.support import cli
from tests.support.logs import healthy, log_bytes, text, write_log, write_run


def found(*arguments):
    done = cli.run("check", *arguments, "--json")
    assert done.code == 0, done.err
    return {run["run_id"]: [behavior["name"] for behavior in run["behaviors"]] for run in done.json["runs"]}


def write_old(folder, model_path=None):
    header = text("Hyperparameters", f"trainer: ppo\nsummary_path: {folder}\nmodel_path: {model_path}")
    write_log(Path("summaries", folder), header + log_bytes(healthy()))


def test_a_run_is_named_by_id_glob_or_any_path_to_it():
    log = write_run("lr-1", healthy())
    write_run("lr-1", healthy(), behavior="Hider")
    write_run("lr-2", healthy(), root="summaries")
    assert found("lr-1") == found("results/lr-1") == found("results") == {"lr-1": ["Hider", "Seeker"]}
    assert found("results/lr-1/Seeker") == found(log) == {"lr-1": ["Seeker"]}
    assert found("lr-*") == found(".") == {"lr-1": ["Hider", "Seeker"], "lr-2": ["Seeker"]}
    assert found("summaries/lr-*") == {"lr-2": ["Seeker"]}
    assert found("results/lr-1/Seeker", "lr-1") == {"lr-1": ["Seeker", "Hider"]}


@pytest.mark.parametrize("run_id", ["my run", "día/uno", "v[1]"])
def test_a_run_id_may_hold_spaces_slashes_accents_and_brackets(run_id):
    write_run(run_id, healthy(), root="elsewhere")
    assert found(run_id, "--results-dir", "elsewhere") == {run_id: ["Seeker"]}


def test_a_run_is_found_from_inside_its_own_folder(monkeypatch):
    monkeypatch.chdir(write_run("r", healthy()).parent)
    assert found(".") == found("..") == {"r": ["Seeker"]}


def test_old_folders_are_split_into_run_and_brain_by_what_their_log_says():
    write_old("my_run_red_team", "./models/my_run/red_team")
    write_old("my_run_blue team", "./models/my_run/blue team")
    write_old("older-0_Ball_Brain", "./models/older-0/Ball_Brain")
    write_old("oldest")
    assert found("summaries") == {"my_run": ["blue team", "red_team"], "older": ["Ball_Brain"], "oldest": ["oldest"]}
    assert found("my_run") == {"my_run": ["blue team", "red_team"]}


def test_an_old_folder_whose_log_says_nothing_is_found_by_its_prefix():
    write_old("first_Ball")
    assert found("first") == {"first": ["Ball"]}


def test_an_unknown_id_gets_the_nearest_names():
    write_run("secondRun", healthy())
    done = cli.run("check", "secondrun_")
    assert done.code == 2
    assert "Did you mean 'secondRun'?" in done.err


def test_a_missing_absolute_path_is_an_unknown_run():
    write_run("r", healthy())
    assert "No run" in cli.run("check", Path("missing").absolute()).err


def test_an_id_in_both_places_asks_which():
    write_run("r", healthy())
    write_run("r", healthy(), root="summaries")
    done = cli.run("check", "r")
    assert done.code == 2
    assert "Say which" in done.err


def test_one_unknown_name_does_not_hide_the_others():
    write_run("r", healthy())
    done = cli.run("check", "missing", "r", "--json")
    assert "missing" in done.err
    assert done.code == 2
    Path("empty").mkdir()
    assert cli.run("check", "empty", "r").code == 0
    assert [run["run_id"] for run in done.json["runs"]] == ["r"]

"""What `--resume` repairs, refuses and warns of."""

import json
from pathlib import Path

import pytest

from mla_watch.in_trainer.hooks.resume_weights import what_changed
from mla_watch.launch.train.checkpoints.resume import Resume
from mla_watch.model.errors import MlaWatchError
from mla_watch.sources.config.run_options import CommandLine, RunOptions
from mla_watch.sources.config.trainer_config import TrainerConfig
from tests.support.checkpoints import LATEST, RUN, STATUS, checkpoint, scramble_times
from tests.support.logs import (
    LESSON,
    curriculum,
    healthy,
    line,
    ppo,
    write_run,
)


def resume(config=None, settings=None, *flags):
    said = []
    written = TrainerConfig({"behaviors": {"Seeker": settings or ppo(100_000)}} | (config or {}))
    options = RunOptions(CommandLine.parse(["c.yaml", "--run-id=r", "--resum", *flags]), written)
    return Resume(options, {"mlagents": "1.1.0"}, said.append, said.append).ready(), " ".join(said)


def test_a_resume_takes_this_runs_newest_whole_checkpoint_with_its_lesson_and_elo():
    write_run("r", healthy(30) | {LESSON: [0] * 9 + [1] * 15 + [2] * 6, "Self-play/ELO": line(1201, 1230, 30)})
    checkpoint(25_000, old=True)
    checkpoint(19_990)
    checkpoint(29_990, torn=True)
    scramble_times(0)
    torn, old_status = LATEST.read_bytes(), STATUS.read_bytes()
    options, said = resume(curriculum(1, 2))
    assert options.resume
    assert b"weights at 19990" in LATEST.read_bytes()
    status = json.loads(STATUS.read_text())
    assert (status["size"]["lesson_num"], status["Seeker"]["elo"]) == (1, 1220)
    assert [entry["steps"] for entry in status["Seeker"]["checkpoints"]] == [19_990]
    assert "lesson 1 of size restored" in said
    backups = {path.name: path.read_bytes() for path in (RUN / "mla_watch/backups").rglob("*.*")}
    assert backups == {LATEST.name: torn, STATUS.name: old_status}


def test_a_run_that_ended_cleanly_is_left_alone():
    write_run("r", healthy(30))
    checkpoint(30_010, listed=True)
    scramble_times(1)
    assert resume()[1] == ""
    assert not (RUN / "mla_watch").exists()


@pytest.mark.parametrize("seed", range(3))
def test_a_killed_run_resumes_from_its_checkpoint_whatever_the_times_of_its_files(seed):
    write_run("r", healthy(30))
    for step in (9990, 19_990):
        checkpoint(step)
    scramble_times(seed)
    options, said = resume()
    assert (options.resume, options.force) == (True, False)
    assert "checkpoint at step 19,990" in said


def test_the_same_seed_may_write_an_older_runs_checkpoint_again():
    write_run("r", healthy(12))
    checkpoint(19_990, old=True)
    checkpoint(9990, old=True)
    write_run("r", healthy(12), ppo(checkpoint_interval=10_000))
    assert "checkpoint at step 9,990" in resume()[1]


def test_a_blanked_status_gets_its_lesson_back():
    write_run("r", healthy(30) | {LESSON: [0] * 9 + [1] * 21})
    checkpoint(30_010)
    STATUS.write_text('{"size": {"lesson_num": 0}, "metadata": {}}')
    resume(curriculum(1, 2))
    assert json.loads(STATUS.read_text())["size"]["lesson_num"] == 1


def test_a_status_from_another_computer_lists_only_paths_inside_this_run():
    write_run("r", healthy(30))
    checkpoint(30_010, listed=True)
    STATUS.write_text(STATUS.read_text().replace(json.dumps(str(RUN))[1:-1], r"C:\\original"))
    resume()
    (entry,) = json.loads(STATUS.read_text())["Seeker"]["checkpoints"]
    assert [Path(path).parent for path in (entry["file_path"], *entry["auxillary_file_paths"])] == [LATEST.parent] * 2


def test_only_force_starts_afresh_over_an_older_runs_checkpoint():
    write_run("r", healthy(3))
    checkpoint(2000, old=True)
    with pytest.raises(MlaWatchError, match="earlier run that --force replaced"):
        resume()
    assert not resume(None, None, "--force")[0].resume


def test_with_no_checkpoint_it_starts_afresh_and_keeps_the_log():
    log = write_run("r", healthy(3))
    options, said = resume({"checkpoint_settings": {"resume": True}})
    assert (options.resume, options.force) == (False, True)
    assert "starts again from step 0" in said
    assert next((RUN / "mla_watch/backups").rglob(log.name)).read_bytes() == log.read_bytes()


def test_a_trained_run_whose_checkpoints_were_deleted_is_never_trained_over():
    write_run("r", healthy())
    (RUN / "Seeker.onnx").write_bytes(b"model")
    with pytest.raises(MlaWatchError, match="has been trained"):
        resume()


def test_one_behavior_with_no_checkpoint_never_costs_the_other_its_training():
    write_run("r", healthy(3))
    write_run("r", healthy(3), behavior="Hider")
    checkpoint(2000)
    with pytest.raises(MlaWatchError, match="Hider has no checkpoint"):
        resume()


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        (ppo(30_000), "will train nothing"),
        (ppo(300_000), "raise the learning rate of Seeker from 1e-5 to 2.7e-4"),
        (ppo(300_000, trainer_type="sac"), "drop the replay buffer"),
        (ppo(300_000, init_path="start.pt"), "`init_path` is left out"),
    ],
)
def test_what_a_resume_costs_is_said_before_the_launch(settings, said):
    write_run("r", healthy(30) | {"Policy/Learning Rate": line(3e-4, 1e-5, 30)})
    checkpoint(30_010)
    options, everything = resume(settings=settings)
    assert said in everything
    assert not options.config.behavior("Seeker").get("init_path")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({}, None),
        ({"body._body_endoder.seq_layers.0.weight": (32, 8)}, "gave the network 6 values and now give 8"),
        ({"body._body_endoder.seq_layers.0.weight": (64, 6)}, "`hidden_units` was 32 and is now 64"),
        ({"action_model.branches.0.weight": (5, 32)}, "the actions changed"),
    ],
)
def test_what_no_longer_fits_the_weights_is_named(change, said):
    saved = {"body._body_endoder.seq_layers.0.weight": (32, 6), "action_model.branches.0.weight": (4, 32)}
    found = what_changed(saved, saved | change)
    assert said in found if said else found is None

"""Resuming, best models and stops, on run folders laid out as the trainer leaves them."""

import io
import json
import os
import random
import shutil
import zipfile
from pathlib import Path

import pytest

from mla_watch.in_trainer.hooks.resume_weights import what_changed
from mla_watch.launch.train.checkpoints.best_model import BestKeeper
from mla_watch.launch.train.checkpoints.resume import Resume
from mla_watch.launch.train.early_stopping import parse_duration, stop_conditions
from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.model.errors import MlaWatchError
from mla_watch.rules.context import MachineSample
from mla_watch.runs.config_resolver import ConfigResolver
from mla_watch.runs.diagnose import replay
from mla_watch.runs.follow import RunWatch
from mla_watch.runs.layout import discover
from mla_watch.runs.models.merit import stored_merit
from mla_watch.runs.records.journal import Journal, JournalEntry
from mla_watch.sources.config.run_options import CommandLine, RunOptions
from mla_watch.sources.config.trainer_config import TrainerConfig
from tests.support import cli
from tests.support.logs import (
    LESSON,
    REWARD,
    collapsed,
    curriculum,
    flat,
    healthy,
    learning,
    line,
    noisy,
    ppo,
    recorded_run,
    write_run,
)
from tests.support.session import practice_config

RUN = Path("results/r")
LATEST, STATUS = RUN / "Seeker/checkpoint.pt", RUN / "run_logs/training_status.json"
BEFORE_THE_RUN, DURING_THE_RUN = 1.6e9, 1.8e9


def checkpoint(step, torn=False, old=False, listed=False, behavior="Seeker"):
    """An `old` one is of a run that --force replaced, whose status file lists it."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("archive/data.pkl", f"weights at {step}")
    model = b"\x3a\x08" + f"{step:8}".encode()
    files = {
        f"{behavior}-{step}.pt": buffer.getvalue(),
        LATEST.name: buffer.getvalue(),
        f"{behavior}-{step}.onnx": model,
    }
    for name, data in files.items():
        (RUN / behavior / name).write_bytes(data[:-5] if torn else data)
    if old or listed:
        status = json.loads(STATUS.read_text()) if STATUS.exists() else {"metadata": {}, "size": {"lesson_num": 0}}
        paths = [str(RUN / f"Seeker/Seeker-{step}.{suffix}") for suffix in ("onnx", "pt")]
        entry = {"steps": step, "file_path": paths[0], "auxillary_file_paths": paths[1:]}
        entry["creation_time"] = BEFORE_THE_RUN if old else DURING_THE_RUN
        status.setdefault("Seeker", {"checkpoints": []})["checkpoints"].append(entry)
        STATUS.write_text(json.dumps(status))


def scramble_times(seed):
    """As unzipping in another time zone, or copying, does."""
    rng = random.Random(seed)
    for path in sorted(RUN.rglob("*")):
        os.utime(path, (rng.uniform(1e9, 1.6e9),) * 2)


def resume(config=None, settings=None, *flags):
    said = []
    written = TrainerConfig({"behaviors": {"Seeker": settings or ppo(100_000)}} | (config or {}))
    options = RunOptions(CommandLine.parse(["c.yaml", "--run-id=r", "--resum", *flags]), written)
    return Resume(options, {"mlagents": "1.1.0"}, said.append, said.append).ready(), " ".join(said)


def watched():
    return replay(discover(RUN)[0], WatchConfig())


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


def best_of(curves, steps, **kinds):
    write_run("r", curves, ppo(checkpoint_interval=5000))
    for step in steps:
        checkpoint(step, **{kind: step in which for kind, which in kinds.items()})
    keeper = BestKeeper(watched().behaviors[0], RUN / "mla_watch")
    keeper.poll(has_ended=True)
    return keeper.result()


def test_the_best_is_judged_by_the_summaries_around_it_and_not_by_one_lucky_one():
    rewards = [0.2] * 60
    rewards[9], rewards[26:34] = 5, [0.6] * 8
    best = best_of({REWARD: rewards}, [10_000, 30_000, 60_000])
    assert (best.merit.step, best.beaten_final.step) == (30_000, 60_000)
    assert b"30000" in best.model.read_bytes()
    assert sorted(path.name for path in (RUN / "mla_watch").rglob("*.*")) == [
        "Seeker.onnx",
        "best.json",
        "checkpoint.pt",
    ]


@pytest.mark.parametrize(
    ("levels", "runs", "least", "most"),
    [([1] * 100, 40, 0, 1), ([1] * 70 + [0.2] * 30, 10, 10, 10)],
    ids=["flat", "fell"],
)
def test_the_best_beats_the_final_model_after_a_collapse_and_almost_never_by_luck(levels, runs, least, most):
    beaten = 0
    for seed in range(runs):
        shutil.rmtree(RUN, ignore_errors=True)
        best = best_of({REWARD: noisy(levels, 0.15, seed)}, range(5000, 100_001, 5000))
        beaten += best.beaten_final is not None
    assert least <= beaten <= most


@pytest.mark.parametrize(
    ("elo", "has_rival", "step"),
    [
        (line(1200, 1600, 30) + line(1600, 1300, 30), False, 30_000),
        (line(1200, 1600, 30) + line(1600, 1300, 30), True, 60_000),
        (line(1200, 1100), False, 60_000),
    ],
    ids=["rose and fell", "against a rival", "never rose"],
)
def test_under_self_play_the_newest_is_the_best_unless_elo_shows_skill(elo, has_rival, step):
    curves = {REWARD: line(1, 0), "Self-play/ELO": elo}
    if has_rival:
        write_run("r", curves, behavior="Zombie")
    best = best_of(curves, [10_000, 30_000, 60_000])
    assert (best.merit.step, best.beaten_final is None) == (step, step == 60_000)


@pytest.mark.parametrize("name", ["teams-cannot-learn", "rivals-cannot-learn"])
def test_in_real_self_play_that_cannot_learn_no_model_beats_the_final_one(name):
    Path("results", recorded_run(name)).rename(RUN)
    for behavior in watched().behaviors:
        for step in range(4000, behavior.step + 1, 4000):
            checkpoint(step, behavior=behavior.source.name)
        keeper = BestKeeper(behavior, RUN / "mla_watch")
        keeper.poll(has_ended=True)
        assert keeper.result().beaten_final is None


def test_a_later_lesson_beats_a_higher_reward():
    best = best_of({REWARD: [0.9] * 30 + [0.3] * 30, LESSON: [0] * 30 + [1] * 30}, [20_000, 60_000])
    assert (best.merit.step, best.beaten_final) == (60_000, None)


def test_a_torn_checkpoint_or_an_older_runs_is_never_the_best():
    assert best_of({REWARD: line(1, 0)}, [6500, 10_000, 20_000], old=[6500], torn=[10_000]).merit.step == 20_000


def test_the_best_survives_its_checkpoint_and_a_resume_but_not_a_forced_run():
    best_of(collapsed(), [30_000])
    for path in (RUN / "Seeker").glob("Seeker-*"):
        path.unlink()
    assert best_of(collapsed(), [60_000]).merit.step == 30_000
    note = RUN / "mla_watch/best/Seeker/best.json"
    note.write_text(json.dumps(json.loads(note.read_text()) | {"time": BEFORE_THE_RUN}))
    assert best_of(collapsed(), [60_000]).merit.step == 60_000
    assert b"30000" in (RUN / "mla_watch/replaced-1/Seeker/Seeker.onnx").read_bytes()


@pytest.mark.parametrize("has_time", [True, False], ids=["this release", "the first release"])
def test_a_run_unzipped_in_another_time_zone_keeps_its_best_model(has_time):
    best_of(collapsed(), [30_000])
    note = RUN / "mla_watch/best/Seeker/best.json"
    note.write_text(json.dumps({k: v for k, v in json.loads(note.read_text()).items() if has_time or k != "time"}))
    for path in (RUN / "Seeker").glob("Seeker-*"):
        path.unlink()
    scramble_times(2)
    assert best_of(collapsed(), [60_000]).merit.step == 30_000


def test_a_best_model_that_the_first_release_chose_by_elo_is_found_beside_a_rival():
    curves = {REWARD: line(1, 0), "Self-play/ELO": line(1200, 1500)}
    best_of(curves, [30_000])
    note = RUN / "mla_watch/best/Seeker/best.json"
    note.write_text(json.dumps({k: v for k, v in json.loads(note.read_text()).items() if k != "time"}))
    write_run("r", curves, behavior="Zombie")
    assert stored_merit(watched().behaviors[0], note.parent).step == 30_000


def test_a_file_that_the_user_put_beside_the_best_model_outlives_it():
    best_of({REWARD: line(0, 1)}, [10_000])
    (RUN / "mla_watch/best/Seeker/notes.txt").write_text("mine")
    assert best_of({REWARD: line(0, 1)}, [60_000]).merit.step == 60_000
    assert [path.read_text() for path in RUN.rglob("notes.txt")] == ["mine"]


@pytest.mark.parametrize(
    ("curves", "asked", "reason"),
    [
        (collapsed(), {}, None),
        (collapsed(), {"stop_on": ["reward-collapse"]}, "--stop-on reward-collapse"),
        (collapsed(), {"stop_on": ["warning"]}, "--stop-on reward-collapse"),
        (collapsed(), {"stop_on": ["critical", "entropy-*"]}, None),
        (healthy(top=5), {"stop_on": ["reward-range"]}, None),
        (healthy(), {"reward": 0.8}, "--stop-at-reward"),
        (flat() | {REWARD: [0.1] * 59 + [9]}, {"reward": 0.8}, None),
        (healthy() | {LESSON: [0] * 60}, {"reward": 0.8, "plateau": True}, None),
        (healthy(), {"plateau": True}, "--stop-on-plateau"),
        (healthy() | {REWARD: learning(200)[:60]}, {"plateau": True}, None),
    ],
)
def test_a_run_stops_only_on_what_was_asked(curves, asked, reason):
    write_run("r", curves, ppo(max_steps=10**6), config=curriculum(5))
    watch = RunWatch(discover(RUN)[0], ConfigResolver(RUN, WatchConfig()))
    asked = {"stop_on": [], "reward": None, "plateau": False} | asked
    stop = stop_conditions(**asked, max_time=None, watch_config=WatchConfig()).met(
        watch, watch.poll(), is_training=True
    )
    assert (stop and stop.reason.partition(" at step")[0].removesuffix(" 0.8")) == reason


def test_times_take_units():
    assert [parse_duration(text, "--max-time") for text in ("8h", "90m", "1h 30min", "1.5d", "45s")] == [
        28_800,
        5400,
        5400,
        129_600,
        45,
    ]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--max-time=8"], "such as 8h"),
        (["--stop-on=colapse-reward"], "no rule"),
        (["--stop-on=stalled", "--ignore=stalled"], "can never happen"),
        (["--notify-every=1h"], "Add --notify URL"),
        (["--notify-every=1", "--notify=json://127.0.0.1/s3cr3t"], "--notify-every takes a time"),
        (["--notfy", "json://s3cr3t"], "no flag --notfy"),
        (["--notify=nosuch://user:s3cr3t@host"], "URL number 1"),
    ],
)
def test_bad_overnight_flags_are_refused_before_the_launch(flags, said):
    import sys

    done = cli.run("train", practice_config(), "--trainer", sys.executable, *flags)
    assert done.code == 2
    assert said in done.err
    assert "s3cr3t" not in done.out + done.err


@pytest.mark.parametrize(
    ("disk", "free", "used", "expected"),
    [
        ([50e9] * 3, 8e9, [1e9] * 3, []),
        ([1e8] * 3, 8e9, [1e9] * 3, ["disk-low"]),
        ([9e9, 8e9, 7e9], 8e9, [1e9] * 3, ["disk-low"]),
        ([19e9, 9e9, 9e9], 8e9, [1e9, 5e9, 5e9], []),
        ([50e9] * 3, 1e8, [1e9] * 3, ["memory-low"]),
        ([50e9] * 3, 4e9, [1e9, 2e9, 3e9], ["memory-low"]),
    ],
)
def test_disk_and_memory_warn_before_they_run_out(disk, free, used, expected):
    write_run("r", healthy())
    watch = watched()
    machine = tuple(MachineSample(100 * n, disk[n], free, used[n]) for n in range(3))
    assert [event.alert.rule for event in watch.tick(machine=machine)] == expected


def test_the_journal_outlives_a_torn_line_and_a_disk_that_cannot_be_written():
    write_run("r", healthy())
    journal, path = Journal(RUN), RUN / "mla_watch/journal.jsonl"
    journal.add(JournalEntry("restart", "First."))
    journal.flush()  # There is no folder yet.
    path.parent.mkdir()
    path.write_text('{"format": 2, "kind": "repair", "text": "From the future.", "new": 1}\n{"format": 1, "kind": "e')
    journal.add(JournalEntry("end", "Second.", ending="failed"))
    journal.flush()
    (run,) = cli.run("check", "r", "--json").json["runs"]
    assert [entry["text"] for entry in run["journal"]] == ["From the future.", "First.", "Second."]
    assert cli.run("runs", "--json").json["runs"][0]["state"] == "failed"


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

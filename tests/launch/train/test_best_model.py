"""Which checkpoint is kept as the best."""

import json
import shutil
from pathlib import Path

import pytest

from mla_watch.launch.train.checkpoints.best_model import BestKeeper
from mla_watch.runs.models.merit import stored_merit
from tests.support.checkpoints import BEFORE_THE_RUN, RUN, checkpoint, scramble_times, watched
from tests.support.logs import (
    LESSON,
    REWARD,
    collapsed,
    line,
    noisy,
    ppo,
    recorded_run,
    write_run,
)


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

"""`model`, and the model paths in `check` and `report`, on run folders laid out as the trainer leaves them."""

import json
import math
import shutil
from pathlib import Path

import pytest

from mla_watch.runs.models.best_record import BestRecord, write_best_record
from tests.support import cli
from tests.support.logs import ROOT, VALUE_LOSS, collapsed, flat, healthy, log_bytes, ppo, write_log, write_run

RUN = Path("results/r")
FINAL, BEST = RUN / "Seeker.onnx", RUN / "mla_watch/best/Seeker/Seeker.onnx"
BEFORE_THE_RUN, DURING_THE_RUN = 1.6e9, 1.8e9


def onnx(mark):
    return b"\x3a\x08" + f"{mark:8}".encode()


def save(*steps, final=True, run=RUN, name="Seeker", made_at=DURING_THE_RUN):
    for step in steps:
        (run / name / f"{name}-{step}.pt").write_text("weights")
        (run / name / f"{name}-{step}.onnx").write_bytes(onnx(step))
    if final:
        (run / f"{name}.onnx").write_bytes(onnx(steps[-1]))
        entries = [{"steps": step, "creation_time": made_at} for step in steps]
        status = {name: {"checkpoints": entries, "final_checkpoint": entries[-1]}}
        (run / "run_logs/training_status.json").write_text(json.dumps(status))


def keep_best(made_at=DURING_THE_RUN):
    BEST.parent.mkdir(parents=True)
    BEST.write_bytes(onnx("best"))
    write_best_record(BEST.parent, BestRecord(30_000, 0, "reward", 0.91, made_at))


def chosen(*arguments):
    done = cli.run("model", *(arguments or ["r"]), "--json")
    (only,) = done.json["behaviors"]
    assert done.code == (0 if only["path"] else 1)
    return only


@pytest.mark.parametrize(("curves", "kind", "path"), [(healthy(), "final", FINAL), (collapsed(), "best", BEST)])
def test_the_best_model_is_chosen_only_where_it_clearly_wins(curves, kind, path):
    write_run("r", curves)
    save(60_000)
    keep_best()
    assert chosen().items() >= {"kind": kind, "path": str(path)}.items()
    assert cli.behavior("r")["models"] == {"final": str(FINAL), "best": str(BEST)}
    assert f"model (use this one): {path}" in cli.run("check", "r", "--details").out
    cli.run("report", "r")
    assert f"(use this one):</b> <code>{path.as_posix()}" in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("curves", "step"), [(healthy(), 60_000), (collapsed(), 30_000)])
def test_with_no_best_model_kept_an_earlier_checkpoint_may_win(curves, step):
    write_run("r", curves)
    save(30_000, 50_000, 60_000)
    assert chosen()["step"] == step


def test_what_a_replaced_run_left_is_not_this_runs():
    write_run("r", collapsed())
    save(90_000, made_at=BEFORE_THE_RUN)
    keep_best(BEFORE_THE_RUN)
    assert "from an earlier run" in chosen()["reason"]
    assert cli.behavior("r")["models"] == {"final": None, "best": None}
    (RUN / "Seeker/Seeker-90000.onnx").unlink()
    assert chosen()["path"] is None


def test_a_killed_run_gives_its_latest_whole_checkpoint():
    write_run("r", healthy())
    assert "no final model" in chosen()["reason"]
    save(40_000, 50_000, 59_000, final=False)
    (RUN / "Seeker/Seeker-59000.onnx").write_bytes(onnx(59_000)[:-3])
    assert chosen().items() >= {"kind": "checkpoint", "step": 50_000}.items()
    FINAL.write_bytes(onnx(1)[:-3])
    assert "is damaged" in chosen()["reason"]
    save(40_000)
    assert chosen()["step"] == 50_000
    assert "Training went on" in chosen()["reason"]


def test_a_model_with_nan_in_it_is_passed_over():
    curves = healthy()
    curves[VALUE_LOSS][45:] = [math.nan] * 15
    write_run("r", curves)
    save(60_000)
    assert chosen()["path"] is None
    save(40_000, 60_000)
    assert chosen()["step"] == 40_000


@pytest.mark.parametrize("name", ["Seeker", "Seeker-2"])
def test_a_threaded_trainer_lists_a_later_step_than_its_files_have(name):
    write_run("r", healthy(), behavior=name)
    save(59_448, name=name)
    stem = rf"results\r\{name}\{name}-59448"
    entry = {"steps": 60_240, "creation_time": DURING_THE_RUN, "auxillary_file_paths": [f"{stem}.pt"]}
    listed = {
        "checkpoints": [entry | {"file_path": f"{stem}.onnx"}],
        "final_checkpoint": entry | {"file_path": f"results/r/{name}.onnx"},
    }
    (RUN / "run_logs/training_status.json").write_text(json.dumps({name: listed}))
    assert chosen().items() >= {"kind": "final", "step": 59_448}.items()
    shutil.rmtree(RUN / name)
    write_run("r", healthy(), behavior=name)
    assert chosen().items() >= {"kind": "final", "step": 59_448}.items()


@pytest.mark.parametrize(
    ("curves", "settings", "said"),
    [
        (flat(), {}, "no sign of learning"),
        (healthy(3), {}, "too few rewards"),
        (healthy(), {}, None),
        (collapsed(), {}, None),
        (flat(), {"init_path": "trained.pt"}, None),
    ],
)
def test_a_run_that_learned_nothing_is_warned_of_before_the_copy(curves, settings, said):
    write_run("r", curves, ppo(**settings))
    save(3000)
    assert [said in warning for warning in chosen()["warnings"]] == ([True] if said else [])
    assert "add `--to Assets/Models`" in cli.run("model", "r").words
    done = cli.run("model", "r", "--to", "Assets/Models")
    assert (done.code, Path("Assets/Models/r-Seeker.onnx").read_bytes()) == (0, onnx(3000))
    assert ("Warning: " in done.out.partition("Copy: ")[0]) == bool(said)


def test_old_layouts_and_other_frameworks():
    write_log("summaries/old_Brain", log_bytes(healthy(), ppo(model_path="./models/old/Brain")))
    (model := Path("models/old/Brain.nn")).parent.mkdir(parents=True)
    model.write_bytes(b"\xff barracuda")
    assert chosen("old", "--to=out")["copy"] == str(Path("out/old-Brain.nn"))
    shutil.copytree(ROOT / "tests/fixtures/sb3", "results/sb3")
    assert "not an ML-Agents run" in chosen("sb3")["reason"]


def test_copies_replace_nothing_unless_forced_and_leave_meta_files_alone():
    for name in ("Hider", "Seeker"):
        write_run("team/one", healthy(), behavior=name)
        save(60_000, run=Path("results/team/one"), name=name)
    (folder := Path("Assets/Models")).mkdir(parents=True)
    theirs = {"team-one-Seeker.onnx": b"another", "team-one-Seeker.onnx.meta": b"guid"}
    for name, data in theirs.items():
        (folder / name).write_bytes(data)
    refused = cli.run("model", "team/one", "--to", folder)
    assert (refused.code, "--force" in refused.err) == (2, True)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == theirs
    for flags in (["--force"], []):
        assert cli.run("model", "team/one", "--to", folder, *flags).code == 0
        copies = {f"team-one-{name}.onnx": onnx(60_000) for name in ("Hider", "Seeker")}
        assert {path.name: path.read_bytes() for path in folder.iterdir()} == theirs | copies


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rr"], "Did you mean 'r'"),
        (["*"], "Name one"),
        (["empty"], "has no log"),
        (["r", "--force"], "goes with --to"),
        (["r", "--to=mine.onnx"], "takes a folder"),
        (["r", f"--to={FINAL}/under"], "Cannot write"),
    ],
)
def test_bad_usage_is_named(arguments, message):
    write_run("r", healthy(5))
    save(5000)
    Path("results/empty/run_logs").mkdir(parents=True)
    done = cli.run("model", *arguments)
    assert (done.code, message in done.err) == (2, True)

"""Models whose weights are in a second file, as PyTorch writes them from 2.9 on. The `onnx` package splits them."""

import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from mla_watch.in_trainer.hooks import whole_models
from mla_watch.launch.train.checkpoints.best_model import BestKeeper
from mla_watch.runs.models.onnx_file import whole_model
from tests.support import cli
from tests.support.checkpoints import checkpoint, watched
from tests.support.logs import ROOT, healthy, write_run

ORIGINAL = ROOT / "summaries/exampleRun/PracticeGame.onnx"
RUN = Path("results/r")
MODEL, WEIGHTS = RUN / "Seeker/Seeker-60000.onnx", RUN / "Seeker/Seeker-60000.onnx.data"
SPLIT = """
import onnx, sys
onnx.save(onnx.load(sys.argv[1]), sys.argv[2], save_as_external_data=True, location=sys.argv[3], size_threshold=256)
"""
READ = """
import pathlib, runpy, sys
sys.path.append(sys.argv[4])
model = pathlib.Path(sys.argv[3])
shapes = runpy.run_path(sys.argv[2])["model_shapes"](runpy.run_path(sys.argv[1])["whole_model"](model, model.parent))
print(shapes.observations, shapes.actions)
"""


@pytest.fixture(scope="module")
def split(real_trainer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("split")
    subprocess.run([real_trainer.python, "-c", SPLIT, ORIGINAL, folder / MODEL.name, WEIGHTS.name], check=True)
    return folder


@pytest.fixture
def run(split):
    write_run("r", healthy())
    checkpoint(60_000)
    shutil.copytree(split, MODEL.parent, dirs_exist_ok=True)
    # The trainer's final model is a copy of the first file alone.
    shutil.copyfile(MODEL, RUN / "Seeker.onnx")


def assert_plays_as_the_original(path):
    onnxruntime = pytest.importorskip("onnxruntime")
    inputs = {"obs_0": np.array([[0.3, -0.7], [-1, 1], [1, 0], [0, -1]], "f"), "action_masks": np.ones((4, 4), "f")}
    sessions = [onnxruntime.InferenceSession(each.read_bytes()) for each in (ORIGINAL, path)]
    expected, played = (each.run(["deterministic_discrete_actions"], inputs)[0].tolist() for each in sessions)
    assert played == expected
    assert len(path.read_bytes()) == len(ORIGINAL.read_bytes())


@pytest.mark.trainer
def test_a_copy_has_its_weights_inside(run):
    for _ in range(2):
        (only,) = cli.run("model", "r", "--to=out", "--json").json["behaviors"]
    assert (only["kind"], len(only["warnings"])) == ("final", 1)
    assert_plays_as_the_original(Path(only["copy"]))


@pytest.mark.trainer
def test_the_kept_best_model_has_its_weights_inside(run):
    keeper = BestKeeper(watched().behaviors[0], RUN / "mla_watch")
    keeper.poll(has_ended=True)
    assert_plays_as_the_original(keeper.result().model)


@pytest.mark.trainer
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-1])])
def test_a_model_whose_weights_are_lost_is_no_model(run, damage):
    damage(WEIGHTS)
    assert (cli.run("model", "r", "--to=out").code, Path("out").exists()) == (1, False)


@pytest.mark.trainer
def test_weights_are_not_read_from_outside_the_models_folder(run):
    shutil.copyfile(WEIGHTS, RUN / WEIGHTS.name[3:])
    MODEL.write_bytes(MODEL.read_bytes().replace(WEIGHTS.name.encode(), f"../{WEIGHTS.name[3:]}".encode()))
    assert whole_model(MODEL, MODEL.parent) is None


@pytest.mark.trainer
def test_a_model_is_read_with_the_old_protobuf_of_a_shared_environment(run, real_trainer):
    files = [ROOT / "mla_watch/runs/models/onnx_file.py", ROOT / "mla_watch/sources/project/shapes.py"]
    shown = subprocess.check_output([real_trainer.python, "-c", READ, *files, MODEL, ROOT], text=True)
    assert shown.strip() == "((2,),) (0, (4,))"


@pytest.mark.parametrize(
    ("export", "result"), [(lambda model, external_data=True: external_data, False), (lambda model: "old", "old")]
)
def test_the_hook_asks_for_one_file_where_the_exporter_has_the_choice(monkeypatch, export, result):
    monkeypatch.setitem(sys.modules, "torch.onnx", exporter := SimpleNamespace(export=export))
    whole_models.HOOK.attach({})
    assert exporter.export("model") == result

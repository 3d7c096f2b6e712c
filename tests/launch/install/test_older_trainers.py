"""Trainers before 1.1.0, and what `setup` and `doctor` decide."""

import os
import socket
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import psutil
import pytest

from mla_watch.launch.install import doctor, installed
from mla_watch.launch.install import venv as environment
from mla_watch.launch.install.trainer import find_trainer
from mla_watch.launch.install.versions import NEW_NUMPY, foreseen_failures, versions_of
from mla_watch.launch.sweep.readiness import what_is_missing
from tests.support import cli
from tests.support.session import posix_only, practice_config, wait_until

# Stands in for PyTorch on a machine with a GPU.
TORCH = """
import pathlib, types
cuda = types.SimpleNamespace(is_available=lambda: True, get_device_name=lambda: "GTX 1060")
class Tensor:
    def __matmul__(self, other):
        if not pathlib.Path(__file__).with_name("has_kernels").exists():
            raise RuntimeError("CUDA error: no kernel image is available")
        return self
    sum = item = lambda self: self
ones = lambda *shape, device: Tensor()
"""


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def last_saved_step():
    return max(int(path.stem.rpartition("-")[2]) for path in Path("summaries/r/PracticeGame").glob("*-*.pt"))


@pytest.mark.slow
@pytest.mark.trainer
def test_0_30_trains_stops_and_resumes_on_python_3_9(start, old_trainer):
    versions = versions_of(old_trainer)
    assert (versions["python"][:4], versions["mlagents"]) == ("3.9.", "0.30.0")
    flags = ["--practice", "--run-id=r", "--trainer", old_trainer.python]
    session = start("train", practice_config(max_steps=500_000, checkpoint_interval=1000), *flags)
    wait_until(lambda: list(Path("summaries").glob("r/*/*-*.pt")) or session.process.poll() is not None, "a save")
    session.interrupt()
    assert session.finish() == 0, session.output
    assert "Run r was interrupted" in session.output
    assert Path("summaries/r/PracticeGame.onnx").exists()
    step = last_saved_step()

    session = start("train", practice_config(max_steps=step + 1000), *flags, "--resume", "--verbose")
    assert session.finish() == 0, session.output
    assert f"Resuming training from step {step}" in " ".join(session.output.split())
    assert last_saved_step() > step
    # gRPC logs this when its handlers run in the process that is to become the game, where they can abort it.
    assert "fork()" not in session.output


@posix_only
@pytest.mark.parametrize("command", ["train --practice", "sweep --practice --seeds=2", "practice", "doctor", "worker"])
def test_python_3_7_is_refused(command):
    python = write(Path("old/python").absolute(), "#!/bin/sh\necho 3.7\n")
    python.chmod(0o755)
    if command == "worker":
        said = what_is_missing(str(python), None, version("mla-watch"))
    else:
        done = cli.run(*command.split(), "--trainer", python)
        assert done.code == (1 if command == "doctor" else 2)
        said = " ".join((done.out + done.err).split())
    assert "Python 3.7" in said
    assert "3.8 or later" in said
    assert not Path("summaries").exists()


@pytest.mark.parametrize(("mlagents", "numpy", "fails"), [("0.28.0", "1.24.4", True), ("0.30.0", "1.21.2", False)])
def test_a_numpy_too_new_for_an_old_trainer_is_foreseen(mlagents, numpy, fails):
    assert (NEW_NUMPY in foreseen_failures({"mlagents": mlagents, "numpy": numpy})) == fails


def test_the_trainer_set_up_last_is_the_default_and_each_can_be_named():
    assert "setup --mlagents 0.30.0" in " ".join(cli.run("doctor", "--trainer=0.30.0").err.split())
    assert "1.1.0 or 0.30.0" in cli.run("setup", "--mlagents=0.9").err
    for release in installed.RELEASES.values():
        write(installed.python_in(release.folder))
        write(release.folder / installed.READY_FILE, '{"format": 1}')
    assert installed.default_release().folder == Path(os.environ["MLA_WATCH_CACHE"], "trainer")
    for name in ("0.30.0", "1.1.0"):
        assert cli.run("setup", "--mlagents", name).code == 0
        assert installed.default_release().version == name
        assert "trainer-0.30.0" in find_trainer("0.30.0").python.parts


def test_setup_leaves_a_folder_that_it_did_not_make():
    notes = write(installed.NEWEST.folder / "notes.txt", "mine")
    done = cli.run("setup", "--force")
    assert done.code == 2
    assert "left alone" in " ".join(done.err.split())
    assert list(notes.parent.iterdir()) == [notes]


@posix_only
@pytest.mark.parametrize(
    ("reachable", "working", "tried", "warns"),
    [
        (True, "auto", ["auto"], False),
        (True, "cu126", ["auto", "cu126"], False),
        (True, "cpu", ["auto", "cu126", "cpu"], False),
        (False, "cpu", ["default"], True),
    ],
)
def test_setup_falls_back_until_cuda_works(monkeypatch, reachable, working, tried, warns):
    packages, folder, installs, real_uv = Path("packages").absolute(), installed.NEWEST.folder, [], environment._uv
    write(packages / "torch.py", TORCH)
    for name in ("__init__", "trainers/__init__", "trainers/learn"):
        write(packages / f"mlagents/{name}.py")
    monkeypatch.setenv("PYTHONPATH", str(packages))
    write(folder / installed.READY_FILE, '{"format": 1}')
    earlier = write(folder / "lib/earlier.py")

    def uv(*arguments, **more):
        if arguments[0] != "pip":
            return real_uv(*arguments, **more)
        backend = arguments[arguments.index("--torch-backend") + 1] if "--torch-backend" in arguments else "default"
        succeeds = reachable or backend == "default"
        if succeeds and "--dry-run" not in arguments:
            installs.append(backend)
            if backend == working:
                write(packages / "has_kernels")
        return subprocess.CompletedProcess(arguments, int(not succeeds))

    monkeypatch.setattr(environment, "_uv", uv)
    done = cli.run("setup", "--python", sys.executable)
    assert done.code == 0, done.err
    assert installs == tried
    assert ("--torch-device cpu" in " ".join(done.out.split())) == warns
    assert not earlier.exists()


def test_doctor_fails_a_gpu_that_cannot_compute(monkeypatch):
    write(Path("packages/torch.py"), TORCH)
    write(Path("packages/mlagents-1.1.0.dist-info/METADATA"), "Name: mlagents\nVersion: 1.1.0\n")
    write(Path("packages/mlagents/trainers/learn.py"))
    write(Path("packages/mlagents/trainers/model_saver/torch_model_saver.py"), "ModelSerializer = None")
    write(Path("packages/mlagents/__init__.py"))
    monkeypatch.setenv("PYTHONPATH", str(Path("packages").absolute()))
    done = cli.run("doctor", "--trainer", sys.executable)
    assert done.code == 1
    assert "no kernel image" in " ".join(done.out.split())


def test_doctor_sees_a_taken_port_where_psutil_is_denied(monkeypatch):
    def denied(kind):
        raise psutil.AccessDenied

    monkeypatch.setattr(psutil, "net_connections", denied)
    monkeypatch.setattr(doctor, "versions_of", lambda trainer: {"mlagents": "1.2.0"})
    monkeypatch.setattr(doctor, "probe", lambda *arguments: {"starts": True, "exports": True})
    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setattr(doctor, "EDITOR_PORT", server.getsockname()[1])
        assert "is taken" in cli.run("doctor", "--trainer", sys.executable).out
    assert "is free" in cli.run("doctor", "--trainer", sys.executable).out

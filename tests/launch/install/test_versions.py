"""Which packages and trainers are foreseen not to work together."""

import sys
from pathlib import Path

import pytest

from mla_watch.launch.install import doctor, versions
from mla_watch.launch.install.trainer import find_trainer
from tests.support import cli


@pytest.mark.parametrize("trainer", ["0.30.0", "1.1.0", "1.2.0.dev0"])
@pytest.mark.parametrize(("package", "fits"), [("1.0.8", False), ("1.9.1-preview", False), ("2.0.1", True)])
def test_package_1_fits_no_trainer(trainer, package, fits):
    assert (versions.unfit_package(package, {"mlagents": trainer}, may_send_images=False) is None) == fits


@pytest.mark.parametrize(("package", "fits"), [("2.0.1", False), ("4.2.0", True)])
def test_a_clone_reads_images_as_1_1_does(package, fits):
    assert (versions.unfit_package(package, {"mlagents": "1.2.0.dev0"}, may_send_images=True) is None) == fits


@pytest.mark.parametrize("is_mended", [False, True])
def test_a_clone_is_judged_by_its_source(monkeypatch, is_mended):
    old_and_mended = {
        "mlagents/torch_utils/torch.py": ("import pkg_resources", "import importlib.metadata"),
        "mlagents/trainers/torch_entities/model_serialization.py": (
            "torch.onnx.export(actor)",
            "torch.onnx.export(actor, dynamo=False)",
        ),
        "mlagents_envs/communicator_objects/header_pb2.py": ("_descriptor.FieldDescriptor()", "_builder.Build()"),
    }
    files = {path: texts[is_mended] for path, texts in old_and_mended.items()}
    files |= dict.fromkeys(["mlagents/__init__.py", "mlagents_envs/__init__.py", "onnx.py"], "")
    for name, version in {"mlagents": "1.2.0.dev0", "torch": "2.9.0", "protobuf": "5.29.0"}.items():
        files[f"{name}-{version}.dist-info/METADATA"] = f"Name: {name}\nVersion: {version}\n"
    for path, text in files.items():
        Path("clone", path).parent.mkdir(parents=True, exist_ok=True)
        Path("clone", path).write_text(text)
    monkeypatch.setenv("PYTHONPATH", str(Path("clone").absolute()))
    found = dict(versions.versions_of(find_trainer(sys.executable)))
    found.pop("pkg_resources", None)
    expected = [] if is_mended else [versions.NO_PKG_RESOURCES, versions.NEW_PROTOBUF, versions.NEW_TORCH]
    assert versions.foreseen_failures(found) == expected


@pytest.mark.parametrize("is_apart", [False, True])
def test_doctor_tells_of_weights_in_a_second_file(monkeypatch, is_apart):
    monkeypatch.setattr(doctor, "versions_of", lambda trainer: {"mlagents": "1.1.0"})
    monkeypatch.setattr(doctor, "probe", lambda *_: {"starts": True, "exports": True, "weights_apart": is_apart})
    (export,) = (line for line in doctor.examine(find_trainer(sys.executable)) if line.subject == "ONNX export")
    assert export.failure == (doctor.WEIGHTS_APART if is_apart else None)
    done = cli.run("doctor", "--trainer", sys.executable)
    assert done.code == 0
    assert ("mla-watch model RUN --to FOLDER" in done.words) == is_apart

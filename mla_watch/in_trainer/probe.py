"""Prints facts about the trainer's environment as JSON: `versions` quickly, the others by really trying."""

from __future__ import annotations

import contextlib
import json
import re
import sys
import tempfile
import traceback
from importlib import import_module, metadata, util
from pathlib import Path
from typing import TYPE_CHECKING, Any

PACKAGES = ("mlagents", "mlagents-envs", "torch", "numpy", "protobuf", "onnx", "onnxscript", "setuptools")


def versions() -> dict[str, Any]:
    found = {"python": ".".join(map(str, sys.version_info[:3]))}
    for name in PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    if util.find_spec("pkg_resources"):
        found["pkg_resources"] = "present"
    if (spec := util.find_spec("onnx")) and spec.origin:
        found["onnx_file"] = f"{spec.origin} {Path(spec.origin).stat().st_mtime_ns}"
    for name in ("mlagents", "mlagents_envs"):
        if (spec := util.find_spec(name)) and spec.origin:
            found[f"{name}_folder"] = str(Path(spec.origin).parent)
    # The trainer records PyTorch's version with its build, which only this file has.
    if "torch" in found and (spec := util.find_spec("torch")) and spec.origin:
        file = Path(spec.origin).with_name("version.py")
        match = re.search(r"__version__ = '(.+)'", file.read_text()) if file.exists() else None
        if match and match[1].startswith(found["torch"]):
            found["torch"] = match[1]
    return found


def onnx() -> dict[str, Any]:
    """It may be installed and still not load, for a protobuf that does not fit or a missing DLL."""
    try:
        import_module("onnx")
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}".partition("\n")[0]}
    return {"imports": True}


def cuda() -> dict[str, Any]:
    """A build with no kernels for the card still says that CUDA is available, until it has to compute."""
    torch = import_module("torch")
    if not torch.cuda.is_available():
        return {"gpu": None}
    try:
        square = torch.ones(2, 2, device="cuda")
        (square @ square).sum().item()
        return {"gpu": torch.cuda.get_device_name()}
    except Exception as error:
        return {"cuda_error": str(error).strip().partition("\n")[0] or repr(error)}


def small_policy() -> Any:
    from mlagents.trainers import settings
    from mlagents.trainers.policy.torch_policy import TorchPolicy
    from mlagents_envs import base_env

    seen = base_env.ObservationSpec((4,), (base_env.DimensionProperty.NONE,), base_env.ObservationType.DEFAULT, "")
    behavior = base_env.BehaviorSpec([seen], base_env.ActionSpec(2, (3,)))
    if not util.find_spec("mlagents.trainers.torch_entities"):  # Before 0.30.
        return TorchPolicy(0, behavior, settings.TrainerSettings())
    from mlagents.trainers.torch_entities.networks import SimpleActor

    actor = {"conditional_sigma": False, "tanh_squash": False}
    return TorchPolicy(0, behavior, settings.NetworkSettings(), SimpleActor, actor)


def hooks() -> dict[str, Any]:
    """Why each hook cannot attach, or None. This process ends before a hook has anything to do."""
    if TYPE_CHECKING:
        from .hooks import HOOKS, hook
    else:
        sys.path.insert(0, str(Path(__file__).parent))
        from hooks import HOOKS, hook

    with tempfile.TemporaryDirectory() as folder:
        settings: dict[str, Any] = {name: Path(folder, name) for name in ("stop_file", "closing_file", "updating_file")}
        settings.update(watcher=None, practice=None)
        failures = {each.name: hook.try_attach(each, settings) for each in HOOKS}
    return {name: failure and failure.reason for name, failure in failures.items()}


def export() -> dict[str, Any]:
    result: dict[str, Any] = {"starts": False, "exports": False}
    try:
        from mlagents.trainers import learn  # noqa: F401
        from mlagents.trainers.model_saver.torch_model_saver import ModelSerializer

        result.update(cuda(), starts=True)
        with tempfile.TemporaryDirectory() as folder:
            ModelSerializer(small_policy()).export_policy_model(str(Path(folder, "model")))
            result["exports"] = Path(folder, "model.onnx").stat().st_size > 0
            # As the bare trainer does it: no hook is attached yet.
            result["weights_apart"] = len(list(Path(folder).iterdir())) > 1
    except Exception as error:
        result["error"] = traceback.format_exc()
        result["error_line"] = f"{type(error).__name__}: {error}".partition("\n")[0]
    if result["starts"]:
        result["hooks"] = hooks()
    return result


if __name__ == "__main__":
    print("\n" + json.dumps({"versions": versions, "onnx": onnx, "cuda": cuda, "export": export}[sys.argv[1]]()))

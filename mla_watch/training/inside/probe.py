"""Prints facts about the trainer's environment as JSON: `versions` quickly, or `export` by really trying one."""

import contextlib
import json
import re
import sys
import tempfile
import traceback
from importlib import metadata, util
from pathlib import Path
from typing import Any

PACKAGES = ("mlagents", "mlagents-envs", "torch", "numpy", "protobuf", "onnx", "onnxscript", "setuptools")


def versions() -> dict[str, Any]:
    found = {"python": ".".join(map(str, sys.version_info[:3]))}
    for name in PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    if util.find_spec("pkg_resources"):
        found["pkg_resources"] = "present"
    # The trainer records PyTorch's version with its build, which only this file has.
    if "torch" in found and (spec := util.find_spec("torch")) and spec.origin:
        file = Path(spec.origin).with_name("version.py")
        match = re.search(r"__version__ = '(.+)'", file.read_text()) if file.exists() else None
        if match and match[1].startswith(found["torch"]):
            found["torch"] = match[1]
    return found


def export() -> dict[str, Any]:
    result: dict[str, Any] = {"starts": False, "exports": False}
    try:
        from mlagents.torch_utils import torch
        from mlagents.trainers import learn, settings  # noqa: F401
        from mlagents.trainers.policy.torch_policy import TorchPolicy
        from mlagents.trainers.torch_entities.model_serialization import ModelSerializer
        from mlagents.trainers.torch_entities.networks import SimpleActor
        from mlagents_envs import base_env

        result |= {"starts": True, "gpu": torch.cuda.get_device_name() if torch.cuda.is_available() else None}
        seen = base_env.ObservationSpec((4,), (base_env.DimensionProperty.NONE,), base_env.ObservationType.DEFAULT, "")
        behavior = base_env.BehaviorSpec([seen], base_env.ActionSpec(2, (3,)))
        actor = {"conditional_sigma": False, "tanh_squash": False}
        policy = TorchPolicy(0, behavior, settings.NetworkSettings(), SimpleActor, actor)
        with tempfile.TemporaryDirectory() as folder:
            ModelSerializer(policy).export_policy_model(str(Path(folder, "model")))
            result["exports"] = Path(folder, "model.onnx").stat().st_size > 0
    except Exception:
        result["error"] = traceback.format_exc()
    return result


if __name__ == "__main__":
    print("\n" + json.dumps(export() if sys.argv[1] == "export" else versions()))

"""What the trainer's packages say, before it starts, about whether it will work."""

import contextlib
import functools
import hashlib
import json
import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mla_watch import in_trainer
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.failure import Failure
from mla_watch.system.cache import cache_folder

from .trainer import Trainer

PROBE = Path(in_trainer.__file__).with_name("probe.py")
# Up to this release the faults are known by its number. Every clone since calls itself 1.2.0.dev0, whichever of them
# it has mended, so a later trainer is judged by its source.
LAST_KNOWN_RELEASE = (1, 1)
# The last release that is known to read an image's channels first.
LAST_CHANNELS_FIRST = (1, 2)
OLDEST_RELEASE = (0, 28)
# Unity's package 2.3.0-exp.3, which came with the last trainer that reads an image's channels last.
LAST_CHANNELS_LAST = (2, 3, 0, 3)
OLDEST_PYTHON = (3, 8)
PROBE_SECONDS = 20
# From this release on, PyTorch's export imports `onnx`.
TORCH_NEEDS_ONNX = (2, 1)
USE_CPU = "Add `--torch-device cpu` when you train."
OR_SETUP = "Or build a trainer that works with `mla-watch setup`."
NEW_TORCH = Failure(
    "From PyTorch 2.9 on, ML-Agents cannot export a model, so the trainer dies at its first checkpoint.",
    f'In the trainer\'s environment, run `pip install "torch<2.9"`. {OR_SETUP}',
)
NO_ONNX = Failure(
    "The trainer cannot import `onnx`, which it needs to save a model, so it dies at its first checkpoint.",
    f'In the trainer\'s environment, run `pip install "onnx==1.15.0" "protobuf==3.20.3"`. {OR_SETUP}',
)
NO_PKG_RESOURCES = Failure(
    "The trainer needs `pkg_resources`, which new setuptools no longer has.",
    f'In the trainer\'s environment, run `pip install "setuptools<81"`. {OR_SETUP}',
)
NEW_PROTOBUF = Failure(
    "protobuf is too new for ML-Agents.",
    f'In the trainer\'s environment, run `pip install "protobuf<3.21"`. {OR_SETUP}',
)
NEW_PYTHON = Failure(
    "ML-Agents up to 1.1.0 does not run on Python 3.12 or later.", "Build a trainer that works with `mla-watch setup`."
)
NEW_NUMPY = Failure(
    "ML-Agents before 1.0 uses `np.float`, which NumPy 1.24 removed.",
    f'In the trainer\'s environment, run `pip install "numpy<1.24"`. {OR_SETUP}',
)
NOT_INSTALLED = Failure("ML-Agents is not installed in this Python.", f"Give the right one to --trainer. {OR_SETUP}")

# By package. What else the probe has found out is under keys such as `python` and `onnx_error`.
Versions = Mapping[str, str]


def probe(trainer: Trainer, what: str, seconds: float) -> dict[str, Any]:
    """Asks `in_trainer/probe.py` a question in the trainer's Python.

    The answer is empty if the trainer's Python is unknown, or gives no answer.
    """
    if trainer.python is None:
        return {}
    try:
        done = subprocess.run(
            [trainer.python, PROBE, what], stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds
        )
        return dict(json.loads(done.stdout.splitlines()[-1]))
    except (OSError, subprocess.TimeoutExpired, ValueError, TypeError, IndexError):
        return {}


def versions_of(trainer: Trainer) -> Versions:
    """The versions of the trainer's Python and packages, by name.

    It has `onnx_error` too, if the trainer needs that package and cannot import it.
    """
    versions = probe(trainer, "versions", PROBE_SECONDS)
    trainer_folder = versions.pop("mlagents_folder", None)
    envs_folder = versions.pop("mlagents_envs_folder", None)
    if trainer_folder and envs_folder and _release(versions, "mlagents") > LAST_KNOWN_RELEASE:
        versions["old_source"] = " ".join(_old_source(Path(trainer_folder), Path(envs_folder)))
    if _release(versions, "torch") >= TORCH_NEEDS_ONNX and (error := _onnx_error(trainer, versions)):
        versions["onnx_error"] = error
    return versions


def _old_source(trainer: Path, envs: Path) -> list[str]:
    """The packages that a trainer's source still uses as 1.1.0 does."""

    def source(path: Path) -> bytes:
        try:
            return path.read_bytes()
        except OSError:
            return b""

    export = source(trainer / "trainers" / "torch_entities" / "model_serialization.py")
    is_old = {
        "pkg_resources": re.search(rb"(?m)^import pkg_resources", source(trainer / "torch_utils" / "torch.py")),
        "protobuf": b"_descriptor.FieldDescriptor(" in source(envs / "communicator_objects" / "header_pb2.py"),
        "torch": b"torch.onnx.export(" in export and b"dynamo" not in export,
    }
    return [package for package, applies in is_old.items() if applies]


def _onnx_error(trainer: Trainer, versions: Versions) -> str | None:
    """The error that importing `onnx` gives in the trainer's Python, or None.

    The import takes a moment, so one that worked is not tried again until a package changes.
    """
    install = hashlib.sha256(ascii((str(trainer.python), versions)).encode()).hexdigest()[:16]
    worked = cache_folder() / "onnx-imports" / install
    if os.path.isfile(worked):
        return None
    tried = probe(trainer, "onnx", PROBE_SECONDS)
    if tried.get("imports"):
        with contextlib.suppress(OSError):
            worked.parent.mkdir(parents=True, exist_ok=True)
            worked.touch()
    return tried.get("error")


def _release(versions: Versions, name: str) -> tuple[int, ...]:
    """A package's major and minor version. Empty if it is not installed."""
    return _numbers(versions.get(name, ""))[:2]


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", version))


def old_python(trainer: Trainer) -> Failure | None:
    """The failure, if the trainer's Python is too old for our hooks."""
    if trainer.python is None:
        return None
    # In words that every Python knows, since the probe itself needs 3.8.
    question = "import sys; print('%d.%d' % sys.version_info[:2])"
    try:
        done = subprocess.run(
            [trainer.python, "-c", question], stdin=subprocess.DEVNULL, capture_output=True, timeout=PROBE_SECONDS
        )
        major, minor = map(int, done.stdout.splitlines()[-1].split(b"."))
    except (OSError, subprocess.TimeoutExpired, ValueError, IndexError):
        return None
    if (major, minor) >= OLDEST_PYTHON:
        return None
    return Failure(
        f"The trainer {trainer} runs on Python {major}.{minor}, and mla-watch needs it on 3.8 or later.",
        "Build one with `mla-watch setup --mlagents 0.30.0`, which fits Unity package 2.x, and add `--trainer 0.30.0`.",
    )


def refuse_old_python(trainer: Trainer) -> None:
    if failure := old_python(trainer):
        raise MlaWatchError(f"{failure.cause} {failure.fix}")


def foreseen_failures(versions: Versions) -> list[Failure]:
    """What will go wrong with these packages, in the order in which the trainer would meet it."""
    release = functools.partial(_release, versions)
    if not release("mlagents"):
        return []
    is_known = release("mlagents") <= LAST_KNOWN_RELEASE

    def is_old(package: str) -> bool:
        return is_known or package in versions.get("old_source", "").split()

    checks = [
        (is_known and release("python") >= (3, 12), NEW_PYTHON),
        (is_old("pkg_resources") and "pkg_resources" not in versions, NO_PKG_RESOURCES),
        (is_old("protobuf") and release("protobuf") >= (4,), NEW_PROTOBUF),
        (release("mlagents") < (1,) and release("numpy") >= (1, 24), NEW_NUMPY),
        (is_old("torch") and release("torch") >= (2, 9) and "onnxscript" not in versions, NEW_TORCH),
        ("onnx_error" in versions, NO_ONNX),
    ]
    return [failure for applies, failure in checks if applies]


def unfit_package(package: str | None, versions: Versions, may_send_images: bool) -> Failure | None:
    """Why this version of Unity's package does not work with the trainer, if it does not.

    From 1.0 on, every Unity package speaks version 1 of the protocol, so only models and images can differ.
    """
    unity = _numbers(package or "")
    trainer = _release(versions, "mlagents")
    if not unity or not OLDEST_RELEASE <= trainer <= LAST_CHANNELS_FIRST:
        return None
    pair = f"The project has the ML-Agents package {package}, and the trainer is {versions['mlagents']}."
    upgrade = "Upgrade the package to 2.0 or later in Unity's Package Manager."
    if unity < (1,):
        return Failure(f"{pair} The trainer refuses a package before 1.0.", upgrade)
    if unity < (2,):
        # It takes only version 2 of the model's format, and every trainer that we run writes version 3.
        return Failure(f"{pair} A package before 2.0 cannot load the models that this trainer makes.", upgrade)
    is_too_new = unity <= LAST_CHANNELS_LAST and trainer >= (1,)
    is_too_old = unity >= (3,) and trainer < (1,)
    if not may_send_images or not (is_too_new or is_too_old):
        return None
    fitting = "0.30.0" if is_too_new else "1.1.0"
    return Failure(
        f"{pair} They disagree on the layout of images.",
        f"If an agent has a camera or a grid sensor, run `mla-watch setup --mlagents {fitting}`, and add "
        f"`--trainer {fitting}`. Other sensors work as they are.",
    )

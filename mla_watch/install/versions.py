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
from mla_watch.cache import cache_folder
from mla_watch.errors import MlaWatchError
from mla_watch.failure import Failure

from .trainer import Trainer

PROBE = Path(in_trainer.__file__).with_name("probe.py")
# Later releases are said to lift some pins, so these checks stop here.
LAST_CHECKED_RELEASE = (1, 1)
OLDEST_RELEASE = (0, 28)
# Unity's package 2.3.0-exp.3, which came with the last trainer that reads an image's channels last.
LAST_CHANNELS_LAST = (2, 3, 0, 3)
OLDEST_PYTHON = (3, 8)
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

Versions = Mapping[str, str]


def probe(trainer: Trainer, what: str, seconds: float) -> dict[str, Any]:
    """Empty if the trainer's Python is unknown, or gives no answer."""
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
    """With `onnx_error`, if the trainer needs that package and cannot import it."""
    versions = probe(trainer, "versions", 20)
    if _release(versions, "torch") >= TORCH_NEEDS_ONNX and (error := _onnx_error(trainer, versions)):
        versions["onnx_error"] = error
    return versions


def _onnx_error(trainer: Trainer, versions: Versions) -> str | None:
    """The import takes a moment, so one that worked is not tried again until a package changes."""
    install = hashlib.sha256(ascii((str(trainer.python), versions)).encode()).hexdigest()[:16]
    worked = cache_folder() / "onnx-imports" / install
    if os.path.isfile(worked):
        return None
    tried = probe(trainer, "onnx", 20)
    if tried.get("imports"):
        with contextlib.suppress(OSError):
            worked.parent.mkdir(parents=True, exist_ok=True)
            worked.touch()
    return tried.get("error")


def _release(versions: Versions, name: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", versions.get(name, ""))[:2]))


def old_python(trainer: Trainer) -> Failure | None:
    """Asked in words that every Python knows, since the probe itself needs 3.8."""
    if trainer.python is None:
        return None
    question = "import sys; print('%d.%d' % sys.version_info[:2])"
    try:
        done = subprocess.run(
            [trainer.python, "-c", question], stdin=subprocess.DEVNULL, capture_output=True, timeout=20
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
    release = functools.partial(_release, versions)
    if not () < release("mlagents") <= LAST_CHECKED_RELEASE:
        return []
    checks = [
        (release("python") >= (3, 12), NEW_PYTHON),
        ("pkg_resources" not in versions, NO_PKG_RESOURCES),
        (release("protobuf") >= (4,), NEW_PROTOBUF),
        (release("mlagents") < (1,) and release("numpy") >= (1, 24), NEW_NUMPY),
        (release("torch") >= (2, 9) and "onnxscript" not in versions, NEW_TORCH),
        ("onnx_error" in versions, NO_ONNX),
    ]
    return [failure for applies, failure in checks if applies]


def unfit_package(package: str | None, versions: Versions, may_send_images: bool) -> Failure | None:
    """From 1.0 on, every Unity package speaks version 1 of the protocol, so only the layout of images can differ."""
    unity, trainer = tuple(map(int, re.findall(r"\d+", package or ""))), _release(versions, "mlagents")
    if not unity or not OLDEST_RELEASE <= trainer <= LAST_CHECKED_RELEASE:
        return None
    pair = f"The project has the ML-Agents package {package}, and the trainer is {versions['mlagents']}."
    if unity < (1,):
        return Failure(
            f"{pair} The trainer refuses a package before 1.0.", "Upgrade the package in Unity's Package Manager."
        )
    is_too_new = unity <= LAST_CHANNELS_LAST and trainer >= (1,)
    if not may_send_images or not (is_too_new or (unity >= (3,) and trainer < (1,))):
        return None
    fitting = "0.30.0" if is_too_new else "1.1.0"
    return Failure(
        f"{pair} They disagree on the layout of images.",
        f"If an agent has a camera or a grid sensor, run `mla-watch setup --mlagents {fitting}`, and add "
        f"`--trainer {fitting}`. Other sensors work as they are.",
    )

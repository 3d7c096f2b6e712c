"""The trainer's words for each known fault of its install or its computer, with the cause and fix."""

import re

from mla_watch.model.failure import RESUME, Failure

from . import versions

INSTALL_CAUSES = [
    (r"No module named 'pkg_resources'", versions.NO_PKG_RESOURCES),
    (r"No module named 'onnxscript'", versions.NEW_TORCH),
    (r"Module onnx is not installed|No module named 'onnx'", versions.NO_ONNX),
    (r"No module named 'mlagents'", versions.NOT_INSTALLED),
    (r"Descriptors cannot", versions.NEW_PROTOBUF),
    (
        r"no kernel image is available|Torch not compiled with CUDA|Found no NVIDIA driver|driver .* is too old",
        Failure(
            "This build of PyTorch cannot use the graphics card.",
            "Add --torch-device=cpu, or build a trainer that works with `mla-watch setup`.",
        ),
    ),
    (
        r"No space left on device|not enough space on the disk",
        Failure("The disk is full.", "Free some space.", resume_fix=RESUME),
    ),
]


def known_failure(text: str) -> Failure | None:
    return next((failure for pattern, failure in INSTALL_CAUSES if re.search(pattern, text)), None)

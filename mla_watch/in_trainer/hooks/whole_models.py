"""Keeps a model's weights inside its `.onnx` file."""

from __future__ import annotations

import functools
import inspect
from importlib import import_module

from .hook import Hook, Settings


def export_to_one_file(settings: Settings) -> None:
    """Patch PyTorch's ONNX export to keep the weights inside the model's file.

    From 2.9 on, PyTorch puts them in a second file, which the trainer neither copies nor deletes.
    """
    exporter = import_module("torch.onnx")
    if "external_data" in inspect.signature(exporter.export).parameters:
        vars(exporter)["export"] = functools.partial(exporter.export, external_data=False)


HOOK = Hook(
    "whole-models",
    purpose="Keeps a model's weights inside its .onnx file",
    loss="From PyTorch 2.9 on, the final model will lack its weights. `mla-watch model --to` makes a whole copy.",
    attach=export_to_one_file,
    targets=("torch.onnx:export",),
)

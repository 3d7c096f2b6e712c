"""A run's models, and which one to use."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rich.text import Text

from mla_watch.runs.diagnose import BehaviorDiagnosis
from mla_watch.runs.models.choice import ModelChoice
from mla_watch.runs.models.files import Copies
from mla_watch.views.console.terminal import Terminal, plain, prose

KINDS = {"final": "the final model", "best": "the best model", "checkpoint": "the checkpoint"}


def model_paths(behavior: BehaviorDiagnosis) -> list[tuple[str, Path]]:
    """A behavior's models with their labels, the one to use first."""
    chosen = behavior.model_to_use
    best_label = "Best model" if chosen in (None, behavior.models.best) else "Best model (not clearly better)"
    # The chosen one keeps its place, and is a checkpoint unless it is also the final or the best.
    labels = {chosen: "Checkpoint", behavior.models.final: "Final model", behavior.models.best: best_label}
    labels.pop(None, None)
    if chosen and len(labels) > 1:
        labels[chosen] += " (use this one)"
    return [(label, path) for path, label in labels.items() if path]


def show_choices(terminal: Terminal, choices: Sequence[ModelChoice]) -> None:
    for choice in choices:
        model = choice.model
        advice = f"use {KINDS[model.kind]}, from step {model.step:,}." if model else "no model to use."
        terminal.say(Text.assemble(plain(choice.behavior, "bold"), f": {advice}"))
        terminal.say(choice.reason, indent=2)
        if model:
            terminal.verbatim(f"Model: {model.path}", indent=2)
        for warning in choice.warnings:
            _warn(terminal, warning)


def show_copies(terminal: Terminal, choices: Sequence[ModelChoice], copies: Copies) -> None:
    """Where the models were copied to, and the next step."""
    for behavior, path in copies.paths.items():
        terminal.verbatim(f"Copy: {path}")
        if behavior in copies.misfits:
            _warn(terminal, copies.misfits[behavior])
    if copies.paths.keys() - copies.misfits.keys():
        terminal.say("In Unity, drag the copy onto Model in the agent's Behavior Parameters.")
    elif not copies.paths and any(choice.model for choice in choices):
        terminal.say("To copy into your Unity project, add `--to Assets/Models`.")


def choices_as_data(choices: Sequence[ModelChoice], copies: Copies) -> list[dict[str, Any]]:
    """The behaviors of `model --json`."""
    return [_choice_as_data(choice, copies) for choice in choices]


def _choice_as_data(choice: ModelChoice, copies: Copies) -> dict[str, Any]:
    model = asdict(choice.model) if choice.model else dict.fromkeys(("path", "kind", "step"))
    warnings = list(choice.warnings)
    if choice.behavior in copies.misfits:
        warnings.append(copies.misfits[choice.behavior])
    return {
        "name": choice.behavior,
        **model,
        "reason": choice.reason,
        "warnings": warnings,
        "models": asdict(choice.models),
        "copy": copies.paths.get(choice.behavior),
    }


def _warn(terminal: Terminal, warning: str) -> None:
    terminal.hanging(Text("Warning: ", "bold yellow"), prose(warning), indent=2)

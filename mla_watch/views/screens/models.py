"""A run's models, and which one to use."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rich.text import Text

from mla_watch.runs.diagnose import BehaviorDiagnosis
from mla_watch.runs.models.choice import ModelChoice
from mla_watch.views.console.terminal import Terminal, plain, prose

KINDS = {"final": "the final model", "best": "the best model", "checkpoint": "the checkpoint"}


def model_paths(behavior: BehaviorDiagnosis) -> list[tuple[str, Path]]:
    """Each with its label, the one to use first."""
    chosen = behavior.model_to_use
    best = "Best model" if chosen in (None, behavior.models.best) else "Best model (not clearly better)"
    labels = {chosen: "Checkpoint", behavior.models.final: "Final model", behavior.models.best: best}
    found = [(label, path) for path, label in labels.items() if path]
    return [(f"{label} (use this one)" if path == chosen and len(found) > 1 else label, path) for label, path in found]


def show_choices(terminal: Terminal, choices: Sequence[ModelChoice]) -> None:
    for choice in choices:
        model = choice.model
        advice = f"use {KINDS[model.kind]}, from step {model.step:,}." if model else "no model to use."
        terminal.say(Text.assemble(plain(choice.behavior, "bold"), f": {advice}"))
        terminal.say(choice.reason, indent=2)
        if model:
            terminal.verbatim(f"Model: {model.path}", indent=2)
        for warning in choice.warnings:
            terminal.hanging(Text("Warning: ", "bold yellow"), prose(warning), indent=2)


def show_copies(
    terminal: Terminal, choices: Sequence[ModelChoice], copies: Mapping[str, Path], misfits: Mapping[str, str]
) -> None:
    for behavior, copy in copies.items():
        terminal.verbatim(f"Copy: {copy}")
        if behavior in misfits:
            terminal.hanging(Text("Warning: ", "bold yellow"), prose(misfits[behavior]), indent=2)
    if copies.keys() - misfits.keys():
        terminal.say("In Unity, drag the copy onto Model in the agent's Behavior Parameters.")
    elif not copies and any(choice.model for choice in choices):
        terminal.say("To copy into your Unity project, add `--to Assets/Models`.")


def choices_as_data(
    choices: Sequence[ModelChoice], copies: Mapping[str, Path], misfits: Mapping[str, str]
) -> list[dict[str, Any]]:
    return [
        {
            "name": choice.behavior,
            **(asdict(choice.model) if choice.model else dict.fromkeys(("path", "kind", "step"))),
            "reason": choice.reason,
            "warnings": [*choice.warnings, *([misfits[choice.behavior]] if choice.behavior in misfits else [])],
            "models": asdict(choice.models),
            "copy": copies.get(choice.behavior),
        }
        for choice in choices
    ]

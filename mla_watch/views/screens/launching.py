"""What is said before a trainer starts, and around a retry."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from mla_watch.launch.dialogue import (
    ConfigEdited,
    EditLeftOut,
    LaunchTakenOver,
    ProjectConfigs,
    Remark,
    ResumeDiffers,
    Reviewed,
)
from mla_watch.model.events import Event
from mla_watch.model.wording import command_line, some_of
from mla_watch.views.console.terminal import Terminal

from .findings import show_findings
from .retry import show_differences, show_retry_step

MOST_CONFIGS = 8
MOST_NAMES = 4


def show_step(terminal: Terminal, event: Event) -> None:
    """Shows one thing that a `Dialogue` is told."""
    match event:
        case Remark(text, is_detail):
            terminal.say(text, indent=2 if is_detail else 0)
        case Reviewed(findings):
            show_findings(terminal, findings)
        case ProjectConfigs(configs):
            _show_configs(terminal, configs)
        case ConfigEdited(path, differences):
            terminal.say(f"{path} was edited after that run began. It now differs from the run:", indent=2)
            show_differences(terminal, differences, "in the file")
        case EditLeftOut(command):
            terminal.say("The run's settings are kept. To use the file, run this:", indent=2)
            terminal.verbatim(command, indent=4, style="cyan")
        case LaunchTakenOver():
            _show_taken_over(terminal, event)
        case ResumeDiffers(differences):
            terminal.say("This resume differs from the run's last training:")
            show_differences(terminal, differences, "now")
        case _:
            show_retry_step(terminal, event)


def _show_configs(terminal: Terminal, configs: Mapping[Path, Sequence[str]]) -> None:
    here = Path.cwd().resolve()
    terminal.say("The project has these trainer configs:")
    for path, behaviors in list(configs.items())[:MOST_CONFIGS]:
        line = command_line(os.path.relpath(path, here) if path.anchor == here.anchor else path)
        if behaviors:
            line += f"  for {some_of(behaviors, MOST_NAMES)}"
        terminal.verbatim(line, indent=2)
    if len(configs) > MOST_CONFIGS:
        terminal.say(f"and {len(configs) - MOST_CONFIGS:,} more", indent=2)


def _show_taken_over(terminal: Terminal, taken: LaunchTakenOver) -> None:
    opening = f"No config was given, so {taken.run_id} goes on with its own config"
    if taken.words:
        terminal.say(f"{opening} and flags:")
        terminal.verbatim(command_line(*taken.words), indent=2)
    else:
        terminal.say(f"{opening}.")
    if taken.keeps_game_arguments:
        terminal.say("It also keeps its --env-args.", indent=2)

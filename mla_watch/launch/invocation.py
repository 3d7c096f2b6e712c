"""What the user typed, and the commands that we suggest from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mla_watch.model.wording import command_line
from mla_watch.sources.config.game_arguments import hidden_edit, hidden_flag
from mla_watch.sources.config.run_options import CommandLine, split_game_arguments

from .flags import Flags

# The URL may hold a token, and the second is of no use without the first.
NEVER_SHOWN = ("--notify", "--notify-every")


@dataclass(frozen=True)
class Invocation:
    """One call of a command that starts a trainer."""

    # The part that is the trainer's: its config and its flags.
    command: CommandLine
    flags: Flags
    # The whole line from the command's name on. It is only ever shown again.
    words: tuple[str, ...] = ()
    # The spellings of the command's own flags, to suggest for a misspelt one.
    known_flags: tuple[str, ...] = ()


def command_with(words: Sequence[str], added: Path | str) -> str:
    """A typed command with one more word, and without anything that may be secret."""
    ours, game_arguments = split_game_arguments(words)
    shown = []
    remaining = iter(ours)
    for word in remaining:
        spelling, has_value, value = word.partition("=")
        if spelling in NEVER_SHOWN:
            if not has_value:
                next(remaining, None)
        elif spelling != "--set":
            shown.append(word)
        elif has_value:
            shown.append(f"--set={hidden_edit(value)}")
        else:
            shown += [word, hidden_edit(next(remaining, ""))]
    return command_line("mla-watch", *shown, added, *hidden_flag(game_arguments))

"""Tells a built game from a config."""

import contextlib
import os
from pathlib import Path

from mla_watch.model.errors import MlaWatchError
from mla_watch.model.wording import command_line

SUFFIXES = (".exe", ".app", ".x86_64", ".x86")
# How a program begins on Linux and on macOS.
MAGIC_NUMBERS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")


def is_build(path: Path) -> bool:
    """Whether a path names a program, a build's folder, or a build without its suffix."""
    if path.suffix.lower() in SUFFIXES:
        return True
    with contextlib.suppress(OSError, ValueError):
        if os.path.isfile(path):
            with path.open("rb") as file:
                return file.read(4) in MAGIC_NUMBERS
        # The trainer adds the suffix itself.
        return any(path.glob("*_Data")) or any(os.path.exists(f"{path}{suffix}") for suffix in SUFFIXES)
    return False


def refuse_build_as_config(config: Path | None) -> None:
    if config and is_build(config):
        # On Linux the trainer does not find a bare name.
        game = config if config.parent.parts else f"./{config}"
        command = command_line("mla-watch", "train", "YOUR_CONFIG.yaml", f"--env={game}")
        raise MlaWatchError(f"{config} is a built game, not a config. Give the game to --env: `{command}`.")

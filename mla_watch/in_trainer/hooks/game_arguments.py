"""With --debug the trainer logs the game's arguments, which may hold a token. Its output is shown, and kept."""

from __future__ import annotations

import logging
import re
from typing import Any

from .hook import TRAINER, WORKER, Hook, Settings

# In its settings, as indented JSON, and as it starts the game.
IN_SETTINGS = re.compile(r'("env_args": )\[\n.*?\n *\]', re.DOTALL)
AT_START = re.compile(r"\A(Running with args ).*", re.DOTALL)


def hide_game_arguments(settings: Settings) -> None:
    """Patch logging so that the game's arguments read "(not shown)" in the trainer's output."""
    make_record = logging.getLogRecordFactory()

    def make_record_without_them(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        if isinstance(record.msg, str) and not record.args:
            for pattern in (IN_SETTINGS, AT_START):
                record.msg = pattern.sub(r'\1"(not shown)"', record.msg)
        return record

    logging.setLogRecordFactory(make_record_without_them)


HOOK = Hook(
    "game-arguments",
    purpose="Keeps --env-args out of the trainer's output",
    loss="With --debug, the trainer's output shows --env-args.",
    attach=hide_game_arguments,
    runs_in=(TRAINER, WORKER),
)

"""Builds of the practice game that send what a faulty Unity game would."""

import os
from pathlib import Path

SCRIPT = Path(__file__).with_name("odd_game.py")


def odd_game(oddity):
    """The path of an executable that the trainer's Python runs."""
    path = Path(f"{oddity}.x86_64").absolute()
    python = os.environ["MLA_WATCH_TRAINER"]
    path.write_text(f"#!{python}\nimport runpy\nrunpy.run_path({str(SCRIPT)!r})['play']({oddity!r})\n")
    path.chmod(0o755)
    return str(path)

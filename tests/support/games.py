"""Builds of games that send what a Unity game would."""

import os
from pathlib import Path

from mla_watch import in_trainer

HERE = Path(__file__).parent


def odd_game(oddity):
    """The practice game, with a fault on the wire."""
    return _build(oddity, f"runpy.run_path({str(HERE / 'odd_game.py')!r})['play']({oddity!r})")


def ray_game():
    return _build("rays", f"sys.path.append({in_trainer.__path__[0]!r})\nrunpy.run_path({str(HERE / 'ray_game.py')!r})")


def visitor_game():
    script = HERE / "visitor_game.py"
    return _build("visitor", f"sys.path.append({in_trainer.__path__[0]!r})\nrunpy.run_path({str(script)!r})")


def trial_game():
    script = HERE / "trial_game.py"
    return _build("trial", f"sys.path.append({in_trainer.__path__[0]!r})\nrunpy.run_path({str(script)!r})")


def _build(name, code):
    """The path of an executable that the trainer's Python runs."""
    path = Path(f"{name}.x86_64").absolute()
    path.write_text(f"#!{os.environ['MLA_WATCH_TRAINER']}\nimport runpy, sys\n{code}\n")
    path.chmod(0o755)
    return str(path)

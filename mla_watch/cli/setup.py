from typing import Annotated

import typer


def setup(
    python: Annotated[
        str | None, typer.Option("--python", metavar="PATH", help="The Python 3.10 or 3.11 to build on.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Build it again from nothing.")] = False,
) -> None:
    """Build a trainer that works, in your cache folder."""
    from mla_watch.display.terminal import Terminal
    from mla_watch.training import environment
    from mla_watch.training.trainer import find_trainer

    terminal = Terminal()
    if force or python or not environment.built_python():
        terminal.say(environment.size_notice())
    built = environment.build(terminal.say, python, force)
    terminal.verbatim(f"The trainer is ready: {built}")
    if (in_use := find_trainer()).python != built:
        terminal.say(
            f"Another trainer comes first: {in_use}. To use this one, set MLA_WATCH_TRAINER to the path above."
        )

"""Imports a command only when it is called, so that `--help` is quick and no command pays for another's libraries.

This is the one seam: a command's module imports all that it needs at its top.
"""

import ast
import importlib
from importlib import util
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from .command_classes import PassesOn, Plain

# In the order of `--help`. Each is the function of that name, in the module of that name in `commands/`.
COMMANDS: dict[str, type[Plain]] = {
    "train": PassesOn,
    "retry": PassesOn,
    "playtest": PassesOn,
    "watch": Plain,
    "check": Plain,
    "compare": Plain,
    "runs": Plain,
    "model": Plain,
    "report": Plain,
    "export": Plain,
    "board": Plain,
    "explain": Plain,
    "lint": Plain,
    "demo": Plain,
    "setup": Plain,
    "doctor": Plain,
    "practice": Plain,
    "evaluate": PassesOn,
    "sweep": PassesOn,
}


class LazyGroup(TyperGroup):
    """Lists the commands by their names and docstrings, and loads the one that is called."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.commands = {name: TyperCommand(name) for name in COMMANDS}

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        self._describe_commands()
        super().format_commands(ctx, formatter)

    def shell_complete(self, ctx: Any, incomplete: str) -> Any:
        self._describe_commands()
        return super().shell_complete(ctx, incomplete)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, _, rest = super().resolve_command(ctx, args)
        return name, load_command(name) if name else None, rest

    def _describe_commands(self) -> None:
        for name, command in self.commands.items():
            command.help = _docstring(name)


def load_command(name: str) -> Any:
    """Imports the named command's module, and returns the Click command with all its flags."""
    module = importlib.import_module(_module_name(name))
    holder = typer.Typer(add_completion=False, rich_markup_mode=None)
    holder.command(name, cls=COMMANDS[name])(getattr(module, name))
    return typer.main.get_command(holder)


def run_command(context: typer.Context, name: str, arguments: list[str]) -> int:
    """Runs another of our commands as if it had been typed, and returns its exit code."""
    command = load_command(name)
    try:
        with command.make_context(name, arguments, context.find_root()) as inner:
            command.invoke(inner)
    except typer.Exit as exit_request:
        return exit_request.exit_code
    return 0


def _module_name(name: str) -> str:
    return f"mla_watch.cli.commands.{name}"


def _docstring(name: str) -> str | None:
    """The docstring of a command's function, read from its source so that nothing is imported."""
    spec: Any = util.find_spec(_module_name(name))
    for node in ast.parse(spec.loader.get_source(spec.name) or "").body:
        if isinstance(node, ast.FunctionDef) and node.name == name:
            return ast.get_docstring(node)
    return None

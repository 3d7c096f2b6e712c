"""The two kinds of command: plain ones, and those that hand every flag they do not know to the trainer."""

import re
from typing import Any, cast

import typer
from typer.core import TyperCommand

GAME_ARGUMENTS, AS_TYPED = "mla_watch.game_arguments", "mla_watch.as_typed"
# Set by a command whose exit code does not tell `run_command`'s caller that the user stopped it.
WAS_STOPPED = "mla_watch.was_stopped"


class Plain(TyperCommand):
    def get_help(self, ctx: Any) -> str:
        """Without the Python type that Typer puts after an argument."""
        return re.sub(r" <list\[\w+\]>", lambda match: " " * len(match[0]), super().get_help(ctx))


class PassesOn(Plain):
    ignore_unknown_options = True

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        from mla_watch.training.run_options import split_game_arguments

        ctx.meta[AS_TYPED] = [self.name, *args]
        # After --env-args, even a flag of ours belongs to the game.
        ours, ctx.meta[GAME_ARGUMENTS] = split_game_arguments(args)
        return super().parse_args(ctx, ours)


def trainer_arguments(context: typer.Context, arguments: list[str] | None) -> list[str]:
    return [*(arguments or ()), *context.meta[GAME_ARGUMENTS]]


def typed_command(context: typer.Context) -> list[str]:
    """From the command's name on."""
    return list(context.meta[AS_TYPED])


def own_flags(context: typer.Context) -> list[str]:
    return [flag for parameter in context.command.params for flag in parameter.opts]


def run_command(context: typer.Context, name: str, arguments: list[str]) -> int:
    """Another of our commands, as if it had been typed. Returns its exit code."""
    root = context.find_root()
    command = cast(Any, root.command).get_command(root, name)
    try:
        with command.make_context(name, arguments, root) as inner:
            command.invoke(inner)
    except typer.Exit as ending:
        return ending.exit_code
    return 0

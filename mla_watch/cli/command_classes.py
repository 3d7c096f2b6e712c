"""The two kinds of command: plain ones, and those that hand every flag they do not know to the trainer."""

import re
from typing import Any, cast

import typer
from typer.core import TyperCommand

GAME_ARGUMENTS = "mla_watch.game_arguments"
# What `retry` tells `train`: the run that it tries again, and how that run was judged.
RETRY = "mla_watch.retry"


class Plain(TyperCommand):
    def get_help(self, ctx: Any) -> str:
        """Without the Python type that Typer puts after an argument."""
        return re.sub(r" <list\[\w+\]>", lambda match: " " * len(match[0]), super().get_help(ctx))


class PassesOn(Plain):
    ignore_unknown_options = True

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        from mla_watch.training.run_options import split_game_arguments

        # After --env-args, even a flag of ours belongs to the game.
        ours, ctx.meta[GAME_ARGUMENTS] = split_game_arguments(args)
        return super().parse_args(ctx, ours)


def trainer_arguments(context: typer.Context, arguments: list[str] | None) -> list[str]:
    return [*(arguments or ()), *context.meta[GAME_ARGUMENTS]]


def own_flags(context: typer.Context) -> list[str]:
    return [flag for parameter in context.command.params for flag in parameter.opts]


def flags_given(context: typer.Context, *names: str) -> tuple[str, ...]:
    """Those of the named parameters that were set, as they could be typed."""
    flags: list[str] = []
    for parameter in (each for each in context.command.params if each.name in names):
        value, flag = context.params[parameter.name or ""], parameter.opts[0]
        if value is True:
            flags.append(flag)
        elif value is not None and value != parameter.default:
            flags += [f"{flag}={each}" for each in (value if isinstance(value, list | tuple) else [value])]
    return tuple(flags)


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

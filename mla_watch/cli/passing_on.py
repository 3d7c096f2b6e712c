"""A command that hands every flag it does not know to the trainer."""

from typing import Any

import typer
from typer.core import TyperCommand

GAME_ARGUMENTS = "mla_watch.game_arguments"


class PassesOn(TyperCommand):
    ignore_unknown_options = True

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        from mla_watch.training.plan import split_game_arguments

        # After --env-args, even a flag of ours belongs to the game.
        ours, ctx.meta[GAME_ARGUMENTS] = split_game_arguments(args)
        return super().parse_args(ctx, ours)


def trainer_arguments(context: typer.Context, arguments: list[str] | None) -> list[str]:
    return [*(arguments or ()), *context.meta[GAME_ARGUMENTS]]

"""The two kinds of command: plain ones, and those that hand every flag they do not know to the trainer."""

import re
from collections.abc import Sequence
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from mla_watch.model.errors import MlaWatchError

PASSED_ON, AS_TYPED = "mla_watch.passed_on", "mla_watch.as_typed"
# Set by a command whose exit code does not tell `run_command`'s caller that the user stopped it.
WAS_STOPPED = "mla_watch.was_stopped"


class Plain(TyperCommand):
    def get_help(self, ctx: Any) -> str:
        """Without the Python type that Typer puts after an argument."""
        return re.sub(r" <list\[\w+\]>", lambda match: " " * len(match[0]), super().get_help(ctx))


def _flags_of_passing_on(
    listen: Annotated[
        str | None,
        typer.Option("--listen", metavar="ADDRESS", help="Also listen here, for a game on another computer."),
    ] = None,
    game_flags: Annotated[
        list[str] | None,
        typer.Option("--game-flag", metavar="FLAG", help="Allow this flag of ours after --env-args. Repeatable."),
    ] = None,
) -> None:
    """Declares the flags that every such command has."""


class PassesOn(Plain):
    ignore_unknown_options = True

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        declaring = typer.Typer(add_completion=False)
        declaring.command()(_flags_of_passing_on)
        self.params += typer.main.get_command(declaring).params

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        from mla_watch.sources.config.run_options import split_game_arguments

        ctx.meta[AS_TYPED] = [self.name, *args]
        ours, of_the_game = split_game_arguments(args)
        left = super().parse_args(ctx, ours)
        listen, allowed = ctx.params.pop("listen", None), ctx.params.pop("game_flags", None) or ()
        if not ctx.resilient_parsing:
            _refuse_misplaced_flags(ctx, of_the_game, allowed)
        ctx.meta[PASSED_ON] = of_the_game if listen is None else [f"--listen={listen}", *of_the_game]
        return left


def _refuse_misplaced_flags(context: typer.Context, of_the_game: Sequence[str], allowed: Sequence[str]) -> None:
    """The game would get them, and they would do nothing. No value is shown, as any may be secret."""
    from mla_watch.sources.config.game_arguments import after_flag

    ours = {flag for flag in own_flags(context) if flag.startswith("--")} - {
        f"--{each.lstrip('-')}" for each in allowed
    }
    names = dict.fromkeys(word.partition("=")[0] for word in after_flag(of_the_game))
    if misplaced := [name for name in names if name in ours]:
        order = " ".join(f"{flag} ..." for flag in misplaced)
        allowing = " ".join(f"--game-flag={flag}" for flag in misplaced)
        raise MlaWatchError(
            f"All that follows --env-args goes to the game, so mla-watch would not get {', '.join(misplaced)}. "
            f"Put --env-args last: `mla-watch {context.command.name} ... {order} --env-args ...`. "
            f"If the game has such a flag itself, add {allowing} before --env-args."
        )


def trainer_arguments(context: typer.Context, arguments: list[str] | None) -> list[str]:
    return [*(arguments or ()), *context.meta[PASSED_ON]]


def typed_command(context: typer.Context) -> list[str]:
    """From the command's name on."""
    return list(context.meta[AS_TYPED])


def own_flags(context: typer.Context) -> list[str]:
    return [flag for parameter in context.command.params for flag in parameter.opts]

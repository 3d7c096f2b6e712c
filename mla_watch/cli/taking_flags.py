"""Gives a command the flags that `launch/flags.py` declares."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Annotated, Any

import typer

from mla_watch.launch.flags import DECLARED, VALUE_TYPES, Flags
from mla_watch.launch.invocation import Invocation
from mla_watch.sources.config.run_options import CommandLine

from .command_classes import AS_TYPED, GAME_ARGUMENTS, own_flags
from .options import option_of

Command = Callable[..., None]


def takes_flags(names: Iterable[str] = DECLARED) -> Callable[[Command], Command]:
    """A decorator that gives a command these fields of `Flags` as options, and hands it their values as `flags`."""
    added = [_parameter(name) for name in names]

    def decorate(command: Command) -> Command:
        own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "flags"]

        @functools.wraps(command)
        def with_flags(context: typer.Context, **values: Any) -> None:
            given = {parameter.name: values.pop(parameter.name) for parameter in added}
            typed = frozenset(name for name in given if _was_typed(context, name))
            command(context, flags=Flags(**given, typed=typed), **values)

        with_flags.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
        return with_flags

    return decorate


def invocation_of(context: typer.Context, arguments: Iterable[str] | None, flags: Flags) -> Invocation:
    """Gathers all that the user typed into an `Invocation`.

    `arguments` are the words that the command does not know, which are the trainer's.
    """
    return Invocation(
        command=CommandLine.parse([*(arguments or ()), *context.meta[GAME_ARGUMENTS]]),
        flags=flags,
        words=tuple(context.meta[AS_TYPED]),
        known_flags=tuple(own_flags(context)),
    )


def _parameter(name: str) -> inspect.Parameter:
    """The keyword parameter that makes Typer offer this field of `Flags` as an option."""
    annotation = Annotated[VALUE_TYPES[name], option_of(name)]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=getattr(Flags, name), annotation=annotation)


def _was_typed(context: typer.Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"

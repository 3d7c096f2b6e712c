"""The game's arguments may hold a token. Wherever we store or print them, one word stands in: `saved:KEY`."""

from collections.abc import Callable, Sequence
from typing import Any

from mla_watch.system import private

PREFIX = "saved:"


def is_stand_in(arguments: object) -> bool:
    if not isinstance(arguments, list | tuple) or len(arguments) != 1:
        return False
    word = str(arguments[0])
    return word.startswith(PREFIX) and bool(private.KEY.fullmatch(word.removeprefix(PREFIX)))


def hidden(arguments: Any) -> Any:
    if not arguments or is_stand_in(arguments):
        return arguments
    return [PREFIX + private.keep({"env_args": arguments})]


def revealed(arguments: Any) -> Any:
    """The stand-in stays if this computer does not have them."""
    if not is_stand_in(arguments):
        return arguments
    return private.recall(arguments[0].removeprefix(PREFIX)).get("env_args", arguments)


def after_flag(typed: Sequence[str]) -> list[str]:
    """`typed`, here and below, is `--env-args` and all after it, or nothing."""
    return [*typed[0].split("=", 1)[1:], *typed[1:]] if typed else []


def hidden_flag(typed: Sequence[str]) -> list[str]:
    return ["--env-args", *hidden(after_flag(typed))] if typed else []


def revealed_flag(typed: Sequence[str]) -> list[str]:
    return ["--env-args", *revealed(after_flag(typed))] if is_stand_in(after_flag(typed)) else list(typed)


def hidden_config(data: dict[str, Any]) -> dict[str, Any]:
    return _with_env_args(data, hidden)


def revealed_config(data: dict[str, Any]) -> dict[str, Any]:
    return _with_env_args(data, revealed)


def _with_env_args(data: dict[str, Any], change: Callable[[Any], Any]) -> dict[str, Any]:
    section = data.get("env_settings")
    if not isinstance(section, dict) or "env_args" not in section:
        return data
    return data | {"env_settings": section | {"env_args": change(section["env_args"])}}

"""The game's arguments may hold a token. Wherever we store or print them, one word stands in: `saved:KEY`.

They come in three ways: after `--env-args`, as `env_args` in a config, and as the value of a `--set` of that key.
"""

from collections.abc import Callable, Sequence
from typing import Any

from mla_watch.model.errors import MlaWatchError
from mla_watch.system import private

PREFIX = "saved:"
LOST_GAME_ARGUMENTS = (
    "The game's --env-args are not on this computer. They may hold a token, so only the user who first typed them has "
    "them, in their data folder. End the command with --env-args and the game's arguments, or with --env-args alone "
    "for none."
)
LOST_VALUE = (
    "The value of `env_args` that a --set stands for is not on this computer. It may be a token, so only the user who "
    "first typed it has it, in their data folder. Give the value itself to --set."
)


def is_stand_in(arguments: object) -> bool:
    """Whether a list of the game's arguments is only the word that stands in for them."""
    if not isinstance(arguments, list | tuple) or len(arguments) != 1:
        return False
    word = str(arguments[0])
    return word.startswith(PREFIX) and bool(private.KEY.fullmatch(word.removeprefix(PREFIX)))


def hidden(arguments: Any) -> Any:
    """Stores a list of the game's arguments in the user's data folder, and returns a list of its stand-in alone."""
    if not arguments or is_stand_in(arguments):
        return arguments
    return [PREFIX + private.keep({"env_args": arguments})]


def revealed(arguments: Any) -> Any:
    """The game's arguments that a stand-in stands for. It is returned as it is if this computer lacks them."""
    if not is_stand_in(arguments):
        return arguments
    return private.recall(arguments[0].removeprefix(PREFIX)).get("env_args", arguments)


def after_flag(typed: Sequence[str]) -> list[str]:
    """The game's arguments alone. `typed`, here and below, is `--env-args` and all after it, or nothing."""
    if not typed:
        return []
    joined_to_flag = typed[0].split("=", 1)[1:]
    return [*joined_to_flag, *typed[1:]]


def hidden_flag(typed: Sequence[str]) -> list[str]:
    """`--env-args` with a stand-in in place of the game's arguments."""
    return ["--env-args", *hidden(after_flag(typed))] if typed else []


def revealed_flag(typed: Sequence[str]) -> list[str]:
    """`--env-args` with the game's arguments in place of a stand-in."""
    return ["--env-args", *revealed(after_flag(typed))] if is_stand_in(after_flag(typed)) else list(typed)


def hidden_config(data: dict[str, Any]) -> dict[str, Any]:
    """The config with a stand-in in place of its `env_args`."""
    return _with_env_args(data, hidden)


def revealed_config(data: dict[str, Any]) -> dict[str, Any]:
    """The config with the game's arguments in place of a stand-in in its `env_args`."""
    return _with_env_args(data, revealed)


def is_secret_key(key: str) -> bool:
    """Whether a `--set` of this dotted key gives an argument of the game."""
    return "env_args" in key.strip().split(".")


def hidden_value(value: Any) -> str:
    """The stand-in for one argument."""
    word: str = hidden([value])[0]
    return word


def revealed_value(value: Any) -> Any:
    """The one argument that a stand-in stands for. Any other value is returned as it is."""
    arguments = revealed([value])
    if is_stand_in(arguments) or len(arguments) != 1:
        raise MlaWatchError(LOST_VALUE)
    return arguments[0]


def hidden_edit(text: str) -> str:
    """The KEY=VALUE of a `--set`, as it may be shown."""
    key, _, value = text.partition("=")
    if not (is_secret_key(key) and value.strip()):
        return text
    return f"{key}={hidden_value(value.strip())}"


def _with_env_args(data: dict[str, Any], change: Callable[[Any], Any]) -> dict[str, Any]:
    """The config with `change` applied to its `env_settings.env_args`, if it has that key."""
    section = data.get("env_settings")
    if not isinstance(section, dict) or "env_args" not in section:
        return data
    return data | {"env_settings": section | {"env_args": change(section["env_args"])}}

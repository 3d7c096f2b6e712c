"""Reads the trainer's command line as the trainer will, to know where the run goes and how it starts."""

import argparse
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NoReturn

from mla_watch.model.config.behavior import as_number
from mla_watch.model.config.trainer_schema import DEFAULT_TIME_SCALE, OVERRIDES, RESULTS_DIR, RUN_ID, SWITCHES, VALUED
from mla_watch.model.config.trainer_schema import EDITOR_PORT as EDITOR_PORT
from mla_watch.model.config.trainer_schema import FIRST_BUILD_PORT as FIRST_BUILD_PORT
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.wording import nearest

from .game_arguments import LOST_GAME_ARGUMENTS, after_flag, is_stand_in, revealed_flag
from .trainer_config import TrainerConfig


class _Parser(argparse.ArgumentParser):
    """Raises our error where argparse would print its usage and exit."""

    def error(self, message: str) -> NoReturn:
        raise MlaWatchError(f"The trainer would refuse these flags: {message}. `mlagents-learn --help` lists them.")


def split_game_arguments(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """Splits a line before `--env-args`, which takes all the rest for the game."""
    for index, argument in enumerate(arguments):
        if argument.startswith("--env-") and "--env-args".startswith(argument.partition("=")[0]):
            return list(arguments[:index]), list(arguments[index:])
    return list(arguments), []


@dataclass(frozen=True)
class CommandLine:
    """The trainer's arguments as typed, with the config's path taken out."""

    config: Path | None
    flags: tuple[str, ...]
    game_arguments: tuple[str, ...] = ()

    @classmethod
    def parse(cls, arguments: Sequence[str]) -> "CommandLine":
        """Splits the trainer's arguments into the config's path, its flags and the game's arguments."""
        flags, game_arguments = split_game_arguments(arguments)
        game_arguments = revealed_flag(game_arguments)
        if is_stand_in(after_flag(game_arguments)):
            raise MlaWatchError(LOST_GAME_ARGUMENTS)
        _, unknown = _parse(flags)
        _refuse_misspelt_notify(unknown)
        config = _config_among(unknown, flags)
        if config is None:
            return cls(None, tuple(flags), tuple(game_arguments))
        flags.remove(config)
        return cls(Path(config), tuple(flags), tuple(game_arguments))

    @property
    def arguments(self) -> list[str]:
        """The whole line, in the order that the trainer takes it."""
        config = [str(self.config)] if self.config else []
        return [*config, *self.flags, *self.game_arguments]

    @property
    def given(self) -> dict[str, Any]:
        """The value of each of the trainer's flags that was given, by the config key that it overrides."""
        given = {key: value for key, value in vars(_parse(self.flags)[0]).items() if value is not None}
        if "env" in given:
            given["env_path"] = given["env"]
        return given

    def refuse_typos(self, command: str, other_flags: Sequence[str]) -> None:
        """Raises if a flag looks like a misspelling of a known one.

        This is for a command that has no use for a flag which only a newer trainer knows.
        """
        for flag, meant in self.likely_typos(other_flags).items():
            raise MlaWatchError(f"Neither `{command}` nor ML-Agents 1.1.0 has the flag {flag}. Did you mean {meant}?")

    def likely_typos(self, other_flags: Sequence[str]) -> dict[str, str]:
        """Each unknown flag that is close to a known one, with that one.

        A newer trainer may know them, so they are still passed on.
        """
        known = [*other_flags, *(f"--{name}" for name in (*SWITCHES, *VALUED))]
        unknown = [word.partition("=")[0] for word in _parse(self.flags)[1] if word.startswith("--")]
        return {flag: close[0] for flag in unknown if (close := nearest(flag, known, 1, cutoff=0.8))}

    def without(self, *names: str) -> "CommandLine":
        """A copy without these flags and their values, however they were abbreviated.

        `run_id` and `run-id` name the same.
        """
        unwanted = {name.replace("_", "-") for name in names}
        kept = []
        words = iter(self.flags)
        for word in words:
            name = _full_name(word)
            if name not in unwanted:
                kept.append(word)
            elif "=" not in word and name in VALUED:
                next(words, None)
        return replace(self, flags=tuple(kept))

    def plus(self, *flags: str) -> "CommandLine":
        """A copy with these flags added. The trainer takes the last of a repeated one."""
        return replace(self, flags=(*self.flags, *flags))


def _full_name(word: str) -> str | None:
    """The name of the flag that a word is, or is short for. None for a word that is no flag."""
    if not word.startswith("--"):
        return None
    typed = word.partition("=")[0].removeprefix("--")
    matches = [name for name in (*SWITCHES, *VALUED) if name.startswith(typed)]
    return matches[0] if len(matches) == 1 else typed


def _refuse_misspelt_notify(unknown: Sequence[str]) -> None:
    """Raises if an unknown flag looks like --notify.

    The trainer would refuse it too, and print the secret URL after it.
    """
    for word in unknown:
        flag = word.partition("=")[0]
        if nearest(flag, ["--notify"], cutoff=0.8):
            raise MlaWatchError(f"This command has no flag {flag}. `train` and `retry` take --notify.")


def _config_among(unknown: Sequence[str], line: Sequence[str]) -> str | None:
    """The word that is the config's path. A flag that we do not know may have a value, which looks just like it."""
    words = [word for word in unknown if not word.startswith("-")]
    for word in words:
        if word.lower().endswith((".yaml", ".yml")) or os.path.isfile(word):
            return word
    return line[0] if line and line[0] in words else None


def _parse(flags: Sequence[str]) -> tuple[argparse.Namespace, list[str]]:
    """The values of the trainer's flags that we know, and the words that are left over."""
    parser = _Parser(add_help=False)
    for name in SWITCHES:
        parser.add_argument(f"--{name}", action="store_true", default=None)
    for name in VALUED:
        parser.add_argument(f"--{name}")
    return parser.parse_known_args(flags)


class RunOptions:
    """A command line with its config. `config` has the flags applied, as they beat the file."""

    def __init__(self, command: CommandLine, written: TrainerConfig, is_derived: bool = False) -> None:
        # A derived config was changed in memory, so the trainer gets a copy of it.
        self.is_derived = is_derived
        self.command = command
        self.written = written
        given = command.given
        overridden = {
            name: written.section(name) | {key: given[key] for key in keys if key in given}
            for name, keys in OVERRIDES.items()
        }
        self.config = TrainerConfig(written.data | overridden)
        checkpoints = self.config.section("checkpoint_settings")
        game = self.config.section("env_settings")
        self.run_id = str(checkpoints.get("run_id", RUN_ID))
        self.results_dir = Path(str(checkpoints.get("results_dir", RESULTS_DIR)))
        # An absolute run-id bypasses the results folder, here as in the trainer.
        self.folder = self.results_dir / self.run_id
        # `--load` is no resume: the trainer only warns that the flag is deprecated.
        self.resume = bool(checkpoints.get("resume")) and ("resume" in given or "initialize_from" not in given)
        self.force = bool(checkpoints.get("force"))
        self.trains = not checkpoints.get("inference")
        self.game: str | None = game.get("env_path")
        self.copies = int(as_number(game.get("num_envs")) or 1)
        # The Editor ignores --base-port.
        self.port = int(as_number(game.get("base_port")) or FIRST_BUILD_PORT) if self.game else EDITOR_PORT

    @property
    def time_scale(self) -> float:
        """How much faster than real time the game runs. Unity makes 1 of anything less."""
        speed = as_number(self.config.section("engine_settings").get("time_scale"))
        return DEFAULT_TIME_SCALE if speed is None else max(1.0, speed)

    def refuse_lost_game_arguments(self) -> None:
        """Refuses to start a build without its arguments. The Editor gets none."""
        typed = self.command.game_arguments
        written = self.config.section("env_settings").get("env_args")
        if self.game and is_stand_in(after_flag(typed) if typed else written):
            raise MlaWatchError(LOST_GAME_ARGUMENTS)

    def plus(self, *flags: str) -> "RunOptions":
        """A copy with these flags added to the command line."""
        return RunOptions(self.command.plus(*flags), self.written, self.is_derived)

    def without(self, *names: str) -> "RunOptions":
        """A copy with these flags taken off the command line."""
        return RunOptions(self.command.without(*names), self.written, self.is_derived)

    def as_derived(self) -> "RunOptions":
        """A copy that makes the trainer get a config file of ours, and not the user's."""
        return RunOptions(self.command, self.written, is_derived=True)

    def with_config(self, data: dict[str, Any]) -> "RunOptions":
        """These options with `data` in place of the written config."""
        return self if data == self.written.data else RunOptions(self.command, TrainerConfig(data), is_derived=True)

    def edited(self, section: str, **values: Any) -> "RunOptions":
        """These options with new values in one section of the config. A key that it lacks is not added."""
        written = self.written.section(section)
        changes = {key: value for key, value in values.items() if key in written}
        return self.with_config(self.written.data | {section: written | changes}) if changes else self

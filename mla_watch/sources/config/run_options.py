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
from mla_watch.runs.records.launch import LaunchRecord

from .game_arguments import after_flag, is_stand_in, revealed_flag
from .trainer_config import TrainerConfig

# --listen is ours. It goes with the trainer's flags, as every command that starts a trainer takes it.
WITH_VALUE = (*VALUED, "listen")
LOST_GAME_ARGUMENTS = (
    "The game's --env-args are not on this computer. They may hold a token, so only the user who first typed them has "
    "them, in their data folder. End the command with --env-args and the game's arguments, or with --env-args alone "
    "for none."
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise MlaWatchError(f"The trainer would refuse these flags: {message}. `mlagents-learn --help` lists them.")


def split_game_arguments(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """`--env-args` takes the rest of the line, which is the game's alone."""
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
        flags, game_arguments = split_game_arguments(arguments)
        game_arguments = revealed_flag(game_arguments)
        if is_stand_in(after_flag(game_arguments)):
            raise MlaWatchError(LOST_GAME_ARGUMENTS)
        unknown = _parse(flags)[1]
        # The trainer would refuse it too, and print the secret URL after it.
        if typo := next((word for word in unknown if nearest(word.partition("=")[0], ["--notify"], cutoff=0.8)), None):
            raise MlaWatchError(
                f"This command has no flag {typo.partition('=')[0]}. `train` and `retry` take --notify."
            )
        words = [word for word in unknown if not word.startswith("-")]
        # A flag that we do not know may have a value, which looks just like the config.
        likely = [word for word in words if word.lower().endswith((".yaml", ".yml")) or os.path.isfile(word)]
        config = next(iter(likely or [word for word in flags[:1] if word in words]), None)
        if config is not None:
            flags.remove(config)
        return cls(None if config is None else Path(config), tuple(flags), tuple(game_arguments))

    @property
    def arguments(self) -> list[str]:
        return [*([str(self.config)] if self.config else []), *self.flags, *self.game_arguments]

    @property
    def given(self) -> dict[str, Any]:
        """Flags by the name of the key that they override."""
        given = {key: value for key, value in vars(_parse(self.flags)[0]).items() if value is not None}
        if "env" in given:
            given["env_path"] = given["env"]
        return given

    def refuse_typos(self, command: str, other_flags: Sequence[str]) -> None:
        for flag, meant in self.likely_typos(other_flags).items():
            raise MlaWatchError(f"Neither `{command}` nor ML-Agents 1.1.0 has the flag {flag}. Did you mean {meant}?")

    def likely_typos(self, other_flags: Sequence[str]) -> dict[str, str]:
        """Unknown flags that are close to a known one. A newer trainer may know them, so they are still passed on."""
        known = [*other_flags, *(f"--{name}" for name in (*SWITCHES, *VALUED))]
        unknown = [word.partition("=")[0] for word in _parse(self.flags)[1] if word.startswith("--")]
        return {flag: close[0] for flag in unknown if (close := nearest(flag, known, 1, cutoff=0.8))}

    def without(self, *names: str) -> "CommandLine":
        """However the flags were abbreviated, and with their values."""
        kept, words = [], iter(self.flags)
        for word in words:
            typed = word.partition("=")[0]
            matches = [name for name in (*SWITCHES, *WITH_VALUE) if f"--{name}".startswith(typed)]
            name = typed[2:] if typed[2:] in matches or len(matches) != 1 else matches[0]
            if not (typed.startswith("--") and name in names):
                kept.append(word)
            elif "=" not in word and name in WITH_VALUE:
                next(words, None)
        return replace(self, flags=tuple(kept))

    def plus(self, *flags: str) -> "CommandLine":
        """The trainer takes the last of a repeated flag."""
        return replace(self, flags=(*self.flags, *flags))


def _parse(flags: Sequence[str]) -> tuple[argparse.Namespace, list[str]]:
    parser = _Parser(add_help=False)
    for name in SWITCHES:
        parser.add_argument(f"--{name}", action="store_true", default=None)
    for name in WITH_VALUE:
        parser.add_argument(f"--{name}")
    return parser.parse_known_args(flags)


class RunOptions:
    """A command line with its config. `config` has the flags applied, as they beat the file."""

    def __init__(self, command: CommandLine, written: TrainerConfig, is_derived: bool = False) -> None:
        # A derived config was changed in memory, so the trainer gets a copy of it.
        self.command, self.written, self.is_derived = command, written, is_derived
        given = command.given
        self.config = TrainerConfig(
            written.data
            | {
                name: written.section(name) | {key: given[key] for key in keys if key in given}
                for name, keys in OVERRIDES.items()
            }
        )
        checkpoints, game = self.config.section("checkpoint_settings"), self.config.section("env_settings")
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
        self.listen: str | None = given.get("listen")
        # The Editor ignores --base-port.
        self.port = int(as_number(game.get("base_port")) or FIRST_BUILD_PORT) if self.game else EDITOR_PORT

    @classmethod
    def recorded(cls, record: LaunchRecord) -> "RunOptions":
        return cls(CommandLine(None, tuple(record.arguments)), TrainerConfig(record.config))

    @property
    def time_scale(self) -> float:
        """Unity makes 1 of anything less."""
        speed = as_number(self.config.section("engine_settings").get("time_scale"))
        return DEFAULT_TIME_SCALE if speed is None else max(1.0, speed)

    def refuse_lost_game_arguments(self) -> None:
        """Rather than start a build without them. The Editor gets none."""
        typed, written = self.command.game_arguments, self.config.section("env_settings").get("env_args")
        if self.game and is_stand_in(after_flag(typed) if typed else written):
            raise MlaWatchError(LOST_GAME_ARGUMENTS)

    def plus(self, *flags: str) -> "RunOptions":
        return RunOptions(self.command.plus(*flags), self.written, self.is_derived)

    def without(self, *names: str) -> "RunOptions":
        return RunOptions(self.command.without(*names), self.written, self.is_derived)

    def with_config(self, data: dict[str, Any]) -> "RunOptions":
        return self if data == self.written.data else RunOptions(self.command, TrainerConfig(data), is_derived=True)

    def edited(self, section: str, **values: Any) -> "RunOptions":
        """With those of these keys changed that the config has."""
        written = self.written.section(section)
        changes = {key: value for key, value in values.items() if key in written}
        return self.with_config(self.written.data | {section: written | changes}) if changes else self

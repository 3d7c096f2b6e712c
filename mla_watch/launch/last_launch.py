"""How a run was last trained, so that it can be started again."""

import copy
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mla_watch.in_trainer.practice.faults import GAME_FAULTS
from mla_watch.model.config.behavior import as_mapping
from mla_watch.model.config.trainer_schema import OVERRIDES
from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.model.errors import MlaWatchError
from mla_watch.runs.config_resolver import saved_config
from mla_watch.runs.records.launch import LaunchRecord, read_launches, refuse_later_launches
from mla_watch.sources.config.game_arguments import revealed_config
from mla_watch.sources.config.run_options import CommandLine, RunOptions
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.system.files import children

from .flags import Flags
from .practice import Practice, practice_game
from .stored_flags import stored_flags

# These say which run it was, and not how it trained.
OF_THAT_RUN = ("run_id", "results_dir", "resume", "force", "load", "load_model", "train", "train_model", "inference")
PATH_KEYS = ("env_path", "demo_path", "init_path")


@dataclass(frozen=True)
class LastLaunch:
    """A run's last training, ready to be repeated.

    Neither `config` nor `command` names a run, and `command` has no config's path. Paths work from here.
    """

    config: TrainerConfig
    command: CommandLine
    # Without the faults that are settings, which are in the config already.
    practice: Practice | None
    # None for a run of the bare trainer.
    record: LaunchRecord | None
    # Those of ours that are repeated.
    flags: Flags = field(default_factory=Flags)
    # The files that the config came from, the user's own first, each with what it held then.
    config_files: dict[Path, dict[str, Any]] = field(default_factory=dict)
    # The folder that it was started in, if that is known and is not this one.
    home: Path | None = None

    @property
    def watch_config(self) -> WatchConfig | None:
        """The settings by which the run was judged, or None if it has no record."""
        return self.record.options if self.record else None

    @property
    def options(self) -> RunOptions:
        return RunOptions(self.command, self.config)

    def fitted(self, config: TrainerConfig) -> TrainerConfig:
        """A config as it is used with this launch's flags: without the keys that those replace, or that name a run."""
        left_out = {*OF_THAT_RUN, *self.command.given}
        if self.practice:
            left_out |= {"env_path", "base_port"}
        config = TrainerConfig(revealed_config(config.data))
        data = config.data | {
            name: {key: value for key, value in config.section(name).items() if key not in left_out}
            for name in OVERRIDES
        }
        return TrainerConfig(_with_paths_found({key: value for key, value in data.items() if value}, self.home))


def last_launch(run: Path) -> LastLaunch:
    """The run's last launch that trained. One that only played, with --inference, counts if there is no other."""
    refuse_later_launches(run)
    records = read_launches(run)
    saved = saved_config(run)
    trainings = [record for record in records if record.run_options.trains] or records
    launch = _recorded_launch(run, trainings, saved) if trainings else _bare_launch(run, saved)
    return replace(launch, config=launch.fitted(launch.config))


def _bare_launch(run: Path, saved: TrainerConfig | None) -> LastLaunch:
    """The last launch of a run that `mlagents-learn` made without us, from the config that it saved."""
    if not saved:
        raise MlaWatchError(
            f"{run} has no record of how it was trained. ML-Agents writes configuration.yaml when training ends, "
            "so stop it first, or start a new run with `mla-watch train`."
        )
    return LastLaunch(config=saved, command=CommandLine(None, ()), practice=None, record=None)


def _recorded_launch(run: Path, trainings: list[LaunchRecord], saved: TrainerConfig | None) -> LastLaunch:
    """The last of the run's recorded `trainings`, made ready to be repeated from this folder."""
    record = trainings[-1]
    options = record.run_options
    beginnings = [training for training in trainings if not training.run_options.resume]
    if beginnings:
        options = _with_start_of(beginnings[-1], options)
    home = _home_of(run, record)
    flags = stored_flags(record)
    if flags.trainer:
        flags = replace(flags, trainer=_found(flags.trainer, home))
    command = replace(options.command.without(*OF_THAT_RUN), game_arguments=_game_arguments(record, saved))
    game = command.given.get("env")
    if flags.practice:
        command = command.without("env", "base-port")
    elif game and _found(game, home) != game:
        command = command.without("env").plus(f"--env={_found(game, home)}")
    return LastLaunch(
        config=options.written,
        command=command,
        practice=_practice(flags),
        record=record,
        flags=flags.repeated(),
        config_files={(home or Path()) / name: data for name, data in record.config_files.items()},
        home=home,
    )


def _home_of(run: Path, record: LaunchRecord) -> Path | None:
    """The folder that the launch was started in, or None if that is unknown or is the current one."""
    if not record.started_in:
        return None
    home = (run / record.started_in).resolve()
    return None if home == Path.cwd().resolve() else home


def _with_start_of(first: LaunchRecord, options: RunOptions) -> RunOptions:
    """`options` with the starting weights (`initialize_from`, `init_path`) of the run's `first` launch.

    Only that launch names them.
    """
    began = first.run_options
    typed = first.initialize_from or began.command.given.get("initialize_from")
    written = began.written.section("checkpoint_settings").get("initialize_from")
    data = copy.deepcopy(options.written.data)
    checkpoints = as_mapping(data.get("checkpoint_settings"))
    checkpoints.pop("initialize_from", None)
    if written:
        checkpoints["initialize_from"] = written
    data["checkpoint_settings"] = checkpoints
    # Where the flag was turned into an `init_path` for each behavior, it will be again.
    _set_init_paths(data, {} if typed and not written else _init_paths(began.written.data))
    command = options.command.without("initialize-from")
    if typed:
        command = command.plus(f"--initialize-from={typed}")
    return RunOptions(command, TrainerConfig(data))


def _init_paths(data: dict[str, Any]) -> dict[str, str]:
    return {name: entry["init_path"] for name, entry in _entries(data).items() if entry.get("init_path")}


def _set_init_paths(data: dict[str, Any], paths: dict[str, str]) -> None:
    """Gives each behavior in `paths` its `init_path`, and removes every other from the config.

    A behavior that gets `default_settings` gains an entry.
    """
    entries = _entries(data)
    for entry in entries.values():
        entry.pop("init_path", None)
    for name, path in paths.items():
        if name in entries:
            entries[name]["init_path"] = path
        elif name and data.get("default_settings"):
            data["behaviors"] = as_mapping(data.get("behaviors")) | {name: {"init_path": path}}


def _entries(data: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The config's section for each behavior by its name, with `default_settings` under the empty name."""
    entries = {"": data.get("default_settings"), **as_mapping(data.get("behaviors"))}
    return {name: entry for name, entry in entries.items() if isinstance(entry, dict)}


def _game_arguments(record: LaunchRecord, saved: TrainerConfig | None) -> tuple[str, ...]:
    """`--env-args` and the arguments that the launch gave the game on its command line, or nothing."""
    if record.game_arguments is not None:
        return tuple(record.game_arguments)
    # An older record has none. The trainer stores them, if it gets to end by itself.
    stored = saved.section("env_settings").get("env_args") if saved else None
    is_in_config = stored == TrainerConfig(record.config).section("env_settings").get("env_args")
    if stored and isinstance(stored, list) and not is_in_config:
        return ("--env-args", *map(str, stored))
    return ()


def _with_paths_found(data: dict[str, Any], home: Path | None) -> dict[str, Any]:
    """A copy of the config in which paths that work only from `home` are made to work from here."""
    found = dict(data)
    for key, value in data.items():
        if isinstance(value, dict):
            found[key] = _with_paths_found(value, home)
        elif key in PATH_KEYS and isinstance(value, str):
            found[key] = _found(value, home)
    return found


def _found(path: str, home: Path | None) -> str:
    """A path that was typed in the folder `home`, made to work from here.

    It stays as typed, unless it leads somewhere only from `home`.
    """
    return str(home / path) if home and not is_there(Path(path)) and is_there(home / path) else path


def is_there(path: Path) -> bool:
    """Whether a file exists. A build may be named without its suffix."""
    return os.path.exists(path) or any(sibling.stem == path.name for sibling in children(path.parent))


def _practice(flags: Flags) -> Practice | None:
    """The practice game that stored flags ask for, if any, without the faults that are settings."""
    if not flags.practice:
        return None
    faults = [fault for fault in flags.practice_fault or () if fault.partition("@")[0] in GAME_FAULTS]
    return practice_game(flags.practice_variant, faults)

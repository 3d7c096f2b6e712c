"""How a run was last trained, so that it can be started again."""

import copy
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mla_watch.in_trainer.practice.faults import GAME_FAULTS, parse_fault
from mla_watch.model.config.behavior import as_mapping
from mla_watch.model.config.trainer_schema import OVERRIDES
from mla_watch.model.errors import MlaWatchError
from mla_watch.runs.config_resolver import saved_config
from mla_watch.runs.records.launch import LaunchRecord, read_launches, refuse_later_launches
from mla_watch.sources.config.game_arguments import revealed_config
from mla_watch.sources.config.run_options import CommandLine, RunOptions
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.system.files import children

from .practice import Practice

# These say which run it was, and not how it trained.
OF_THAT_RUN = ("run_id", "results_dir", "resume", "force", "load", "load_model", "train", "train_model", "inference")
PATH_KEYS = ("env_path", "demo_path", "init_path")
TRAINER_FLAG = "--trainer="


@dataclass(frozen=True)
class LastLaunch:
    """Neither `config` nor `command` names a run, and `command` has no config's path. Paths work from here."""

    config: TrainerConfig
    command: CommandLine
    # Without the faults that are settings, which are in the config already.
    practice: Practice | None
    # None for a run of the bare trainer.
    record: LaunchRecord | None
    own_flags: tuple[str, ...] = ()
    # The files that the config came from, the user's own first, each with what it held then.
    config_files: dict[Path, dict[str, Any]] = field(default_factory=dict)
    # The folder that it was started in, if that is known and is not this one.
    home: Path | None = None

    @property
    def trainer(self) -> str | None:
        """As given to --trainer."""
        return next((flag.removeprefix(TRAINER_FLAG) for flag in self.own_flags if flag.startswith(TRAINER_FLAG)), None)

    @property
    def options(self) -> RunOptions:
        return RunOptions(self.command, self.config)

    def fitted(self, config: TrainerConfig) -> TrainerConfig:
        """A config as it is used with this launch's flags: without the keys that those replace, or that name a run."""
        left_out = {*OF_THAT_RUN, *self.command.given, *(("env_path", "base_port") if self.practice else ())}
        config = TrainerConfig(revealed_config(config.data))
        data = config.data | {
            name: {key: value for key, value in config.section(name).items() if key not in left_out}
            for name in OVERRIDES
        }
        return TrainerConfig(_with_paths_found({key: value for key, value in data.items() if value}, self.home))


def last_launch(run: Path) -> LastLaunch:
    """The last that trained. One that only played, with --inference, counts if there is no other."""
    refuse_later_launches(run)
    launches, saved = read_launches(run), saved_config(run)
    launches = [each for each in launches if RunOptions.recorded(each).trains] or launches
    if not launches:
        if not saved:
            raise MlaWatchError(
                f"{run} has no record of how it was trained. ML-Agents writes configuration.yaml when training ends, "
                "so stop it first, or start a new run with `mla-watch train`."
            )
        bare = LastLaunch(saved, CommandLine(None, ()), None, None)
        return replace(bare, config=bare.fitted(saved))
    record = launches[-1]
    options = RunOptions.recorded(record)
    if first := next((each for each in reversed(launches) if not RunOptions.recorded(each).resume), None):
        options = _with_start_of(first, options)
    practice = _practice(record.practice) if record.practice else None
    # A record may be a stranger's, so only a typed --listen opens the port to the network.
    command = options.command.without("listen", *(key.replace("_", "-") for key in OF_THAT_RUN))
    command = replace(command, game_arguments=_game_arguments(record, saved))
    home = (run / record.started_in).resolve() if record.started_in else None
    home = None if home == Path.cwd().resolve() else home
    if practice:
        command = command.without("env", "base-port")
    elif (game := command.given.get("env")) and _found(game, home) != game:
        command = command.without("env").plus(f"--env={_found(game, home)}")
    own_flags = tuple(
        TRAINER_FLAG + _found(flag.removeprefix(TRAINER_FLAG), home) if flag.startswith(TRAINER_FLAG) else flag
        for flag in record.own_flags
    )
    files = {(home or Path()) / name: data for name, data in record.config_files.items()}
    launch = LastLaunch(options.written, command, practice, record, own_flags, files, home)
    return replace(launch, config=launch.fitted(launch.config))


def _with_start_of(first: LaunchRecord, options: RunOptions) -> RunOptions:
    """With the weights that the run began from, which only its first launch names."""
    began, data = RunOptions.recorded(first), copy.deepcopy(options.written.data)
    typed = first.initialize_from or began.command.given.get("initialize_from")
    written = began.written.section("checkpoint_settings").get("initialize_from")
    checkpoints = as_mapping(data.get("checkpoint_settings"))
    checkpoints.pop("initialize_from", None)
    data["checkpoint_settings"] = checkpoints | ({"initialize_from": written} if written else {})
    # Where the flag was turned into an `init_path` for each behavior, it will be again.
    paths = {} if typed and not written else _entries(began.written.data)
    for name, entry in _entries(data).items():
        entry.pop("init_path", None)
        if path := paths.get(name, {}).get("init_path"):
            entry["init_path"] = path
    for name in paths.keys() - _entries(data).keys():
        if name and paths[name].get("init_path") and data.get("default_settings"):
            data["behaviors"] = as_mapping(data.get("behaviors")) | {name: {"init_path": paths[name]["init_path"]}}
    command = options.command.without("initialize-from")
    return RunOptions(command.plus(f"--initialize-from={typed}") if typed else command, TrainerConfig(data))


def _entries(data: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Each behavior's section, and `default_settings` under no name."""
    entries = {"": data.get("default_settings"), **as_mapping(data.get("behaviors"))}
    return {name: entry for name, entry in entries.items() if isinstance(entry, dict)}


def _game_arguments(record: LaunchRecord, saved: TrainerConfig | None) -> tuple[str, ...]:
    if record.game_arguments is not None:
        return tuple(record.game_arguments)
    # An older record has none. The trainer stores them, if it gets to end by itself.
    stored = saved.section("env_settings").get("env_args") if saved else None
    is_in_config = stored == TrainerConfig(record.config).section("env_settings").get("env_args")
    return ("--env-args", *map(str, stored)) if stored and isinstance(stored, list) and not is_in_config else ()


def _with_paths_found(data: dict[str, Any], home: Path | None) -> dict[str, Any]:
    found = dict(data)
    for key, value in data.items():
        if isinstance(value, dict):
            found[key] = _with_paths_found(value, home)
        elif key in PATH_KEYS and isinstance(value, str):
            found[key] = _found(value, home)
    return found


def _found(path: str, home: Path | None) -> str:
    """As typed, unless it leads somewhere only from the folder where it was typed."""
    return str(home / path) if home and not is_there(Path(path)) and is_there(home / path) else path


def is_there(path: Path) -> bool:
    """A build may be named without its suffix."""
    return os.path.exists(path) or any(each.stem == path.name for each in children(path.parent))


def _practice(text: str) -> Practice:
    variant, *faults = text.split(", ")
    return Practice(variant, tuple(parse_fault(fault) for fault in faults if fault.partition("@")[0] in GAME_FAULTS))

"""How a run was last started, so that it can be started again."""

from dataclasses import dataclass
from pathlib import Path

from mla_watch.errors import MlaWatchError
from mla_watch.in_trainer.practice.faults import GAME_FAULTS, parse_fault
from mla_watch.settings.launch_record import LaunchRecord, read_launches, refuse_later_launches
from mla_watch.settings.trainer_config import TrainerConfig
from mla_watch.settings.trainer_schema import OVERRIDES
from mla_watch.watching.config_resolver import saved_config

from .practice import Practice
from .run_options import CommandLine

# These say which run it was, and not how it trained.
OF_THAT_RUN = ("run_id", "results_dir", "resume", "force", "load", "load_model", "train", "train_model", "inference")


@dataclass(frozen=True)
class LastLaunch:
    """Neither `config` nor `command` names a run, and `command` has no config's path."""

    config: TrainerConfig
    command: CommandLine
    # Without the faults that are settings, which are in the config already.
    practice: Practice | None
    # None for a run of the bare trainer.
    record: LaunchRecord | None


def last_launch(run: Path) -> LastLaunch:
    refuse_later_launches(run)
    record, saved = next(reversed(read_launches(run)), None), saved_config(run)
    if not (config := TrainerConfig(record.config) if record else saved):
        raise MlaWatchError(
            f"{run} has no record of how it was trained. ML-Agents writes configuration.yaml when training ends, "
            "so stop it first, or start a new run with `mla-watch train`."
        )
    practice = _practice(record.practice) if record and record.practice else None
    command = CommandLine(None, tuple(record.arguments if record else ()))
    left_out = {*OF_THAT_RUN, *command.given}
    data = config.data | {
        name: {key: value for key, value in config.section(name).items() if key not in left_out} for name in OVERRIDES
    }
    # Only the trainer stores the game's own arguments.
    if saved and (arguments := saved.section("env_settings").get("env_args")):
        data["env_settings"]["env_args"] = arguments
    command = command.without(*(key.replace("_", "-") for key in OF_THAT_RUN), *(("env", "base-port") * bool(practice)))
    return LastLaunch(TrainerConfig({key: value for key, value in data.items() if value}), command, practice, record)


def _practice(text: str) -> Practice:
    variant, *faults = text.split(", ")
    return Practice(variant, tuple(parse_fault(fault) for fault in faults if fault.partition("@")[0] in GAME_FAULTS))

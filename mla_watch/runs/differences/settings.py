"""The settings in which runs differ. `differing_settings` finds them, whether they come from configs, flags or logs."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mla_watch.model.config.behavior import as_mapping, flatten
from mla_watch.sources.config.edits import NULLABLE, SIGNALS
from mla_watch.sources.config.trainer_config import TrainerConfig

DEFAULTS = "default_settings"
RUN_WIDE = ("environment_parameters", "env_settings", "engine_settings", "torch_settings")
# Sections that are off unless they are written.
FEATURES = tuple(key for key in (*NULLABLE, *SIGNALS) if key != "reward_signals.extrinsic")
# In a log, these name the run, and are no part of how it trained.
NAMES_THE_RUN = re.compile(r"model_path|summary_path|run_id|exp_name|wandb_.*")
# A log that lacks one of these had the feature off. Any other key that it lacks, its release did not log.
OPTIONAL = re.compile(
    r"(reward_signals\.(?!extrinsic)\w+|self_play|behavioral_cloning|network_settings\.memory)\.\w+"
    r"|environment_parameters\..+|init_path|initialize_from"
)

FlatSettings = Mapping[str, Any]
# Whether a run's settings tell the value of a key, be it that it is not set.
IsKnown = Callable[[str, FlatSettings], bool]


@dataclass(frozen=True)
class Difference:
    """A setting or flag with two values. `key` is as it is typed. A value is None where it is not set."""

    key: str
    old: Any
    new: Any

    @property
    def name(self) -> str:
        """The key without its sections."""
        return self.key.rpartition(".")[2]


def is_always_known(key: str, settings: FlatSettings) -> bool:
    """An `IsKnown` test that knows every key. It is for what the user wrote, where a missing key is not set."""
    return True


def is_present(key: str, settings: FlatSettings) -> bool:
    """An `IsKnown` test that knows only the keys that the settings have.

    It is for settings that spell out every default, held against some that do not.
    """
    return key in settings


def is_logged(key: str, settings: FlatSettings) -> bool:
    """An `IsKnown` test for settings from a log: whether they tell this key's value, or that its feature was off.

    Keys that only name the run never count.
    """
    if not settings or NAMES_THE_RUN.fullmatch(key):
        return False
    return settings.get(key) is not None or bool(OPTIONAL.fullmatch(key))


def differing_settings(runs: Sequence[FlatSettings], is_known: IsKnown) -> dict[str, list[Any]]:
    """For each key in which the runs differ, every run's value. None where a run does not have it."""
    differing = {}
    for key in dict.fromkeys(key for settings in runs for key in settings):
        known = [settings.get(key) for settings in runs if is_known(key, settings)]
        if known and known.count(known[0]) < len(known):
            differing[key] = [settings.get(key) for settings in runs]
    return differing


def pair_differences(old: FlatSettings, new: FlatSettings, is_known: IsKnown = is_always_known) -> list[Difference]:
    """The settings in which two runs differ, each with its old and its new value."""
    return [Difference(key, *values) for key, values in differing_settings([old, new], is_known).items()]


def config_differences(old: TrainerConfig, new: TrainerConfig, shared_only: bool = False) -> list[Difference]:
    """What differs between two configs, with keys as `--set` takes them.

    `shared_only` is for the trainer's `configuration.yaml`, which spells out every default.
    """
    names = list(dict.fromkeys([*old.behavior_names, *new.behavior_names]))
    if not names or old.section(DEFAULTS) or new.section(DEFAULTS):
        names.append(DEFAULTS)
    return pair_differences(_flat(old, names), _flat(new, names), is_present if shared_only else is_always_known)


def _flat(config: TrainerConfig, behaviors: Sequence[str]) -> dict[str, Any]:
    """The config's settings by their dotted keys."""
    flat = {}
    for behavior in behaviors:
        for key, value in config.behavior(behavior).values.items():
            flat[f"{behavior}.{key}"] = value
    for behavior in behaviors:
        for feature in FEATURES:
            if _is_on(config, behavior, feature):
                flat[f"{behavior}.{feature}"] = "on"
    flat["checkpoint_settings.initialize_from"] = config.section("checkpoint_settings").get("initialize_from")
    sections = {name: config.section(name) for name in RUN_WIDE}
    sections["environment_parameters"] = _numbered(sections["environment_parameters"])
    return flat | flatten(sections)


def _is_on(config: TrainerConfig, behavior: str, feature: str) -> bool:
    """Whether the config turns a feature on for this behavior.

    A section turns its feature on even if it is empty, as `curiosity: {}` does.
    """
    *outer, last = feature.split(".")
    for entry in (config.section("behaviors").get(behavior), config.section(DEFAULTS)):
        section = as_mapping(entry)
        for part in outer:
            section = as_mapping(section.get(part))
        if last in section:
            return isinstance(section[last], dict)
    return False


def _numbered(value: Any) -> Any:
    """The same data with each list as a mapping by index, so that each lesson has keys of its own."""
    if isinstance(value, list):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        return {str(key): _numbered(item) for key, item in value.items()}
    return value

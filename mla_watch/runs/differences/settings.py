"""The settings in which two trainer configs differ."""

from dataclasses import dataclass
from typing import Any

from mla_watch.model.config.behavior import as_mapping, flatten
from mla_watch.sources.config.edits import NULLABLE, SIGNALS
from mla_watch.sources.config.trainer_config import TrainerConfig

DEFAULTS = "default_settings"
RUN_WIDE = ("environment_parameters", "env_settings", "engine_settings", "torch_settings")
# Sections that are off unless they are written.
FEATURES = tuple(key for key in (*NULLABLE, *SIGNALS) if key != "reward_signals.extrinsic")


@dataclass(frozen=True)
class Difference:
    """`key` is as `--set` takes it. A value is None where it is not set."""

    key: str
    old: Any
    new: Any


def config_differences(old: TrainerConfig, new: TrainerConfig, shared_only: bool = False) -> list[Difference]:
    """`shared_only` is for the trainer's `configuration.yaml`, which spells out every default."""
    names = list(dict.fromkeys([*old.behavior_names, *new.behavior_names]))
    if not names or old.section(DEFAULTS) or new.section(DEFAULTS):
        names.append(DEFAULTS)
    before, after = _settings(old, names), _settings(new, names)
    keys = [key for key in before if key in after] if shared_only else before | after
    return [Difference(key, before.get(key), after.get(key)) for key in keys if before.get(key) != after.get(key)]


def launch_differences(
    old: TrainerConfig, new: TrainerConfig, shared_only: bool, is_practice: bool
) -> list[Difference]:
    """Without what differs from launch to launch, or only says where the first weights came from."""
    passed_over = ("base_port", "initialize_from", "init_path", *["env_path"] * is_practice)
    return [each for each in config_differences(old, new, shared_only) if each.key.split(".")[-1] not in passed_over]


def _settings(config: TrainerConfig, names: list[str]) -> dict[str, Any]:
    found = {f"{name}.{key}": value for name in names for key, value in config.behavior(name).values.items()}
    found |= {f"{name}.{key}": "on" for name in names for key in FEATURES if _is_on(config, name, key)}
    start = {"checkpoint_settings.initialize_from": config.section("checkpoint_settings").get("initialize_from")}
    sections = {name: config.section(name) for name in RUN_WIDE}
    return found | start | flatten(sections | {"environment_parameters": _numbered(sections["environment_parameters"])})


def _is_on(config: TrainerConfig, name: str, section: str) -> bool:
    """A section turns its feature on even if it is empty, as `curiosity: {}` does."""
    *outer, last = section.split(".")
    for entry in (config.section("behaviors").get(name), config.section(DEFAULTS)):
        for part in outer:
            entry = as_mapping(entry).get(part)
        if last in (held := as_mapping(entry)):
            return isinstance(held[last], dict)
    return False


def _numbered(value: Any) -> Any:
    """Lists as mappings, so that each lesson has keys of its own."""
    if isinstance(value, list):
        value = dict(enumerate(value))
    return {str(key): _numbered(item) for key, item in value.items()} if isinstance(value, dict) else value

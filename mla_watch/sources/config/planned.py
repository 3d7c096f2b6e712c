"""The training that a config asks for, with the line of each setting."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mla_watch.model.config.behavior import BehaviorSettings, as_mapping
from mla_watch.model.config.position import KeyPath, Position
from mla_watch.model.config.trainer_schema import MOVED_KEYS, OVERRIDES

from .trainer_config import TrainerConfig
from .yaml_file import Document


class PlannedTraining:
    """A config file as the trainer will take it. `with_flags` is the config as a launch's flags change it."""

    def __init__(self, document: Document, with_flags: TrainerConfig | None = None) -> None:
        self.document = document
        self.config = TrainerConfig(document.data)
        if with_flags:
            overridden = {name: self.config.section(name) | with_flags.section(name) for name in OVERRIDES}
            self.config = TrainerConfig(self.config.data | overridden)

    @property
    def is_inference(self) -> bool:
        return bool(self.config.section("checkpoint_settings").get("inference"))

    @property
    def is_resume(self) -> bool:
        return bool(self.config.section("checkpoint_settings").get("resume"))

    @cached_property
    def behaviors(self) -> list["PlannedBehavior"]:
        """The behaviors that the config names, and then one for any other that `default_settings` would train."""
        names = self.config.behavior_names
        if self.config.section("default_settings"):
            # No behavior can have an empty name, so this one gets the defaults alone.
            names = [*names, ""]
        return [PlannedBehavior(self, name, self.config.behavior(name)) for name in names]


@dataclass(frozen=True)
class PlannedBehavior:
    """One behavior of a planned training. An empty name stands for `default_settings`."""

    training: PlannedTraining
    name: str
    settings: BehaviorSettings

    @property
    def own_section(self) -> dict[str, Any]:
        """What is written under its name, without what it inherits."""
        return as_mapping(self.training.config.section("behaviors").get(self.name)) if self.name else {}

    def position_of(self, key: str) -> Position:
        """Where a setting is written: in the behavior, or in what it inherits. Takes the short name too."""
        document = self.training.document
        parts = MOVED_KEYS.get(key, key).split(".")
        inherited: KeyPath = ("default_settings", *parts)
        own: KeyPath = ("behaviors", self.name, *parts) if self.name else inherited
        is_inherited = own not in document.lines and inherited in document.lines
        return document.position_of(inherited if is_inherited else own)

    def is_written(self, key: str) -> bool:
        return self.position_of(key).path in self.training.document.lines


@dataclass(frozen=True)
class UnremarkedSettings:
    """The settings of a behavior, less those that a finding is about already."""

    behavior: PlannedBehavior
    # Dotted, from the top of the file.
    remarked_keys: frozenset[str]

    def number(self, key: str) -> float | None:
        """The value of a numeric setting. None if it has none, or a finding is about it already."""
        if self.behavior.position_of(key).dotted in self.remarked_keys:
            return None
        return self.behavior.settings.number(key)

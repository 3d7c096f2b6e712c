"""Reads a config along the trainer's schema: what each value should be, and which keys are unknown or missing."""

from dataclasses import dataclass
from typing import Any

from mla_watch.model.config import trainer_schema as schema
from mla_watch.model.config.behavior import as_mapping
from mla_watch.model.config.position import KeyPath, Position
from mla_watch.model.config.trainer_schema import Kind, Section

from .yaml_file import Document


@dataclass(frozen=True)
class Value:
    """What is written at a key, and the kind of value that the trainer expects there."""

    position: Position
    content: Any
    kind: Kind


@dataclass(frozen=True)
class UnknownKey:
    position: Position
    # The section that it is in.
    section: Section


@dataclass(frozen=True)
class MissingKey:
    """A key that the trainer requires. `position` is that of its section."""

    position: Position
    name: str


@dataclass(frozen=True)
class TrainerChoice:
    """The `trainer_type` of a behavior, or of `default_settings`."""

    position: Position
    # None if it is neither written nor inherited.
    name: Any
    is_written: bool
    # The trainer whose hyperparameters it inherits from `default_settings`, if it inherits any.
    inherits_from: str | None


class SchemaReading:
    """Everything in a config that the trainer would look at, in the order of the file."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.values: list[Value] = []
        self.unknown_keys: list[UnknownKey] = []
        self.missing_keys: list[MissingKey] = []
        self.trainers: list[TrainerChoice] = []
        # Each `hyperparameters` that no `trainer_type` goes with.
        self.without_trainer: list[Position] = []
        self._read(document.data, schema.TOP, ())

    def values_of(self, kind: Kind) -> list[Value]:
        return [value for value in self.values if value.kind == kind]

    def _read(self, content: Any, kind: Kind, at: KeyPath) -> None:
        """Records a value with the kind that the trainer expects there, and then everything inside it."""
        self.values.append(Value(self.document.position_of(at), content, kind))
        if isinstance(kind, Section):
            self._read_section(content, kind, at)
        elif kind == "behaviors":
            for name, behavior in as_mapping(content).items():
                self._read(behavior, "behavior", (*at, name))
        elif kind == "behavior":
            self._read(content, schema.BEHAVIOR, at)
            self.trainers.append(self._trainer_of(at))
        elif kind == "hyperparameters":
            self._read_hyperparameters(content, at)
        elif kind == "parameters":
            for name, parameter in as_mapping(content).items():
                has_curriculum = "curriculum" in as_mapping(parameter)
                self._read(parameter, schema.CURRICULUM if has_curriculum else "sampler", (*at, name))
        elif kind == "lessons" and isinstance(content, list):
            for index, lesson in enumerate(content):
                self._read(lesson, schema.LESSON, (*at, index))
        elif kind == "sampler" and isinstance(content, dict):
            self._read(content, schema.SAMPLER, at)
            sampler = schema.SAMPLERS.get(str(content.get("sampler_type")))
            if sampler and "sampler_parameters" in content:
                self._read(content["sampler_parameters"], sampler, (*at, "sampler_parameters"))

    def _read_section(self, content: Any, section: Section, at: KeyPath) -> None:
        """Reads the known keys of a section, and records those that are unknown or missing."""
        if not isinstance(content, dict):
            return
        for key, item in as_mapping(content).items():
            if key not in section.keys:
                self.unknown_keys.append(UnknownKey(self.document.position_of((*at, key)), section))
            elif item is not None or key not in section.optional:
                self._read(item, section.keys[key], (*at, key))
        for key in section.required:
            if key not in content and not self._is_inherited((*at, key)):
                self.missing_keys.append(MissingKey(self.document.position_of(at), key))

    def _is_inherited(self, at: KeyPath) -> bool:
        return at[0] == "behaviors" and ("default_settings", *at[2:]) in self.document.lines

    def _read_hyperparameters(self, content: Any, at: KeyPath) -> None:
        trainer = self._trainer_of(at[:-1]).name
        if trainer is None:
            self.without_trainer.append(self.document.position_of(at))
        elif str(trainer) in schema.HYPERPARAMETERS:
            self._read(content, schema.HYPERPARAMETERS[trainer], at)

    def _trainer_of(self, behavior: KeyPath) -> TrainerChoice:
        """The `trainer_type` written or inherited at this path of a behavior, or of `default_settings`."""
        data = self.document.data
        if behavior == ("default_settings",):
            own = as_mapping(data["default_settings"])
            defaults = None
        else:
            own = as_mapping(as_mapping(data["behaviors"])[str(behavior[1])])
            defaults = data.get("default_settings")
        inherited = None if defaults is None else as_mapping(defaults).get("trainer_type", "ppo")
        return TrainerChoice(
            self.document.position_of((*behavior, "trainer_type")),
            name=own.get("trainer_type", inherited),
            is_written="trainer_type" in own,
            inherits_from=str(inherited) if as_mapping(defaults) else None,
        )

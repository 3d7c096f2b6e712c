"""The ways in which the keys of a trainer config can be old, misspelt or out of place."""

from dataclasses import dataclass
from typing import Any, Literal

from .position import KeyPath, Position

# Stands in for a behavior's name that was left out.
PLACEHOLDER_NAME = "YourBehaviorName"

Level = Literal["behaviors", "environment_parameters", "behavior name", "curriculum"]


@dataclass(frozen=True)
class DuplicateKey:
    """A key that is written twice in one section."""

    position: Position
    earlier_line: int


@dataclass(frozen=True)
class OldConfig:
    """A whole trainer config from before ML-Agents 0.17."""

    position: Position
    # The settings of each behavior, over those of `default`.
    behaviors: tuple[dict[str, Any], ...]


@dataclass(frozen=True)
class OldParameterFile:
    """A file of curricula or samplers, which stood apart from the config before ML-Agents 0.17."""

    position: Position
    kind: Literal["curriculum", "sampler"]
    # What it says, as today's `environment_parameters`.
    parameters: dict[str, Any]


@dataclass(frozen=True)
class Slip:
    """Keys of one section that went wrong together. `position` is that of the first."""

    position: Position
    keys: tuple[str, ...]
    # False where the trainer goes on, and says nothing.
    is_refused: bool


@dataclass(frozen=True)
class OldSections(Slip):
    """Sections that `environment_parameters` has replaced."""

    # What they say, together with the `environment_parameters` that the config has already.
    parameters: dict[str, Any]
    has_parameters: bool


@dataclass(frozen=True)
class RenamedKey(Slip):
    """A key of an older release that is now called `new_name`."""

    new_name: str


@dataclass(frozen=True)
class ReplacedKeys(Slip):
    """Keys of an older release whose job is now done in another way, or not at all."""

    values: dict[str, Any]
    # Whether their section has today's `memory` too.
    has_memory: bool


@dataclass(frozen=True)
class MisspeltKey(Slip):
    """An unknown key that looks like a typo of the key `meant`."""

    meant: str


@dataclass(frozen=True)
class MissingLevel(Slip):
    """A line that should stand above these keys was left out, or is not above them."""

    level: Level
    # Whether the file has `behaviors:` anywhere at its top.
    has_behaviors: bool


@dataclass(frozen=True)
class StrayKeys(Slip):
    """Keys that belong in another section, their home."""

    home: KeyPath
    is_home_written: bool
    # Those of the keys that their home has already.
    also_at_home: tuple[str, ...]
    # They left their home empty, or stand among the names of behaviors or parameters.
    is_torn_off: bool
    # `default_settings` under `behaviors`, where the trainer sees one more behavior with a strange name.
    is_taken_for_behavior: bool

    @property
    def is_fatal(self) -> bool:
        """Whether the keys are so misplaced that no newer trainer and no plugin could accept the config."""
        return self.is_torn_off and self.is_refused

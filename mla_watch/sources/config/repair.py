"""A copy of a config in which slips are put right, so that what follows from a slip is not reported as well."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from mla_watch.model.config import trainer_schema as schema
from mla_watch.model.config.behavior import as_mapping
from mla_watch.model.config.position import KeyPath, Position
from mla_watch.model.config.slips import Slip
from mla_watch.model.config.trainer_schema import Kind, Section

from .yaml_file import Document

# Sections whose keys are the user's own names.
NAMES = Section({})
PARAMETER = Section(schema.SAMPLER.keys | schema.CURRICULUM.keys, lenient=True)
# Adding one of these changes what is trained, so a stray key never does.
NEVER_IMPLIED = {"curiosity", "rnd", "gail", "behavioral_cloning", "default_settings", "value", "curriculum"}


@dataclass(frozen=True)
class Place:
    """A section of this config, which may be empty or not written at all."""

    path: KeyPath
    section: Section
    content: dict[str, Any]
    is_written: bool

    @property
    def refuses_unknown_keys(self) -> bool:
        return not self.section.lenient

    @property
    def is_left_empty(self) -> bool:
        return self.is_written and not self.content


class Repair:
    """A working copy of a config, and the slips (misspelt, misplaced or old keys) put right in it so far."""

    def __init__(self, document: Document) -> None:
        self.document = replace(document, data=_unshared(document.data), lines=dict(document.lines))
        self.slips: list[Slip] = []
        # The new paths of the blocks that were out of place.
        self.moved: set[KeyPath] = set()

    def places(self) -> list[Place]:
        """Every section that the config has or could have, from the top down."""
        data = self.document.data
        trainer = as_mapping(as_mapping(data).get("default_settings")).get("trainer_type", "ppo")
        return list(_places(data, schema.TOP, at=(), trainer=str(trainer)))

    def position_of(self, place: Place, key: str) -> Position:
        return self.document.position_of((*place.path, key))

    def move(self, source: Place, key: str, target: KeyPath) -> None:
        """Gives a value another path. It keeps its lines, and what is at the target already stays."""
        value = source.content.pop(key)
        section = self.document.data
        for part in target[:-1]:
            if isinstance(section, dict) and section.get(part) is None:
                section[part] = {}
            if not isinstance(section, dict | list):
                return
            section = section[part]  # type: ignore[index]
        if isinstance(section, dict) and section.get(target[-1]) is None:
            section[target[-1]] = value
            for path in _paths_in(value):
                self.document.lines[(*target, *path)] = self.document.line_of((*source.path, key, *path))


def _places(value: Any, kind: Kind, at: KeyPath, trainer: str, is_written: bool = True) -> Iterator[Place]:
    """The sections at and below this value. `trainer` decides which hyperparameters there are."""
    if kind == "lessons" and isinstance(value, list):
        for index, lesson in enumerate(value):
            yield from _places(lesson, schema.LESSON, (*at, index), trainer)
    if value is not None and not isinstance(value, dict):
        return
    content = {} if value is None else value
    if kind in ("behaviors", "parameters"):
        yield Place(at, NAMES, content, is_written)
        for name, entry in list(content.items()):
            if kind == "parameters" and name not in schema.TOP.keys and name not in PARAMETER.keys:
                yield from _places(entry, PARAMETER, (*at, name), trainer)
            elif kind == "behaviors" and name not in schema.HOMES:
                yield from _places(entry, "behavior", (*at, name), trainer)
        return
    if kind == "behavior":
        trainer = str(content.get("trainer_type", content.get("trainer", trainer)))
    section = _section_of(kind, trainer)
    if section is None:
        return
    yield Place(at, section, content, is_written)
    for key, inner_kind in section.keys.items():
        if key == "sampler_parameters":
            inner_kind = schema.SAMPLERS.get(str(content.get("sampler_type")), inner_kind)
        if key in content or key not in NEVER_IMPLIED:
            yield from _places(content.get(key), inner_kind, (*at, key), trainer, is_written=key in content)


def _section_of(kind: Kind, trainer: str) -> Section | None:
    """The schema's section for a kind of value, which lists the keys that it may have. None if it has none."""
    if kind == "behavior":
        return schema.BEHAVIOR
    if kind == "sampler":
        return schema.SAMPLER
    if kind == "hyperparameters":
        return schema.HYPERPARAMETERS.get(trainer)
    return kind if isinstance(kind, Section) else None


def _paths_in(value: Any) -> Iterator[KeyPath]:
    """The path of everything in a value, from the value itself."""
    yield ()
    items = enumerate(value) if isinstance(value, list) else as_mapping(value).items()
    for key, item in items:
        for path in _paths_in(item):
            yield (key, *path)


def _unshared(value: Any) -> Any:
    """A deep copy in which sections that share a YAML anchor stop sharing it."""
    if isinstance(value, dict):
        return {str(key): _unshared(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_unshared(item) for item in value]
    return value

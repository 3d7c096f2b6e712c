"""A copy of a config in which slips are put right, so that later checks do not report what follows from them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from mla_watch.model.config import trainer_schema as schema
from mla_watch.model.config.behavior import as_mapping
from mla_watch.model.config.trainer_schema import Kind, Section
from mla_watch.sources.config.yaml_file import Document, KeyPath

from .collector import Collector

# Sections whose keys are the user's own names.
NAMES = Section({})
PARAMETER = Section(schema.SAMPLER.keys | schema.CURRICULUM.keys, lenient=True)
# Adding one of these changes what is trained, so a stray key never does.
NEVER_IMPLIED = {"curiosity", "rnd", "gail", "behavioral_cloning", "default_settings", "value", "curriculum"}
MOST_LISTED = 8


@dataclass(frozen=True)
class Place:
    """A section of this config, which may be empty or not written at all."""

    path: KeyPath
    section: Section
    content: dict[str, Any]
    is_written: bool


class Repair:
    def __init__(self, document: Document) -> None:
        self.document = replace(document, data=_unshared(document.data), lines=dict(document.lines))
        self.problems = Collector(self.document)
        # Whether the trainer refuses any of the slips, and does not just ignore them.
        self.was_refused = False
        self.moved: set[KeyPath] = set()

    def places(self) -> list[Place]:
        data = self.document.data
        trainer = as_mapping(as_mapping(data).get("default_settings")).get("trainer_type", "ppo")
        return list(_places(data, schema.TOP, (), True, str(trainer)))

    def move(self, source: Place, key: str, target: KeyPath) -> None:
        """What is at the target already stays."""
        value, section = source.content.pop(key), self.document.data
        for part in target[:-1]:
            if isinstance(section, dict) and section.get(part) is None:
                section[part] = {}
            if not isinstance(section, dict | list):
                return
            section = section[part]  # type: ignore[index]
        if isinstance(section, dict) and section.get(target[-1]) is None:
            section[target[-1]] = value
            for path in _paths(value):
                self.document.lines[(*target, *path)] = self.document.line_of((*source.path, key, *path))


def listed(keys: Iterable[str]) -> str:
    names = [f"`{key}`" for key in keys]
    if len(names) > MOST_LISTED:
        names[MOST_LISTED - 1 :] = [f"{len(names) - MOST_LISTED + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _places(value: Any, kind: Kind, at: KeyPath, is_written: bool, trainer: str) -> Iterator[Place]:
    if kind == "lessons" and isinstance(value, list):
        for index, lesson in enumerate(value):
            yield from _places(lesson, schema.LESSON, (*at, index), True, trainer)
    if value is not None and not isinstance(value, dict):
        return
    content = {} if value is None else value
    if kind in ("behaviors", "parameters"):
        yield Place(at, NAMES, content, is_written)
        for name, entry in list(content.items()):
            if kind == "parameters" and name not in schema.TOP.keys and name not in PARAMETER.keys:
                yield from _places(entry, PARAMETER, (*at, name), True, trainer)
            elif kind == "behaviors" and name not in schema.HOMES:
                yield from _places(entry, "behavior", (*at, name), True, trainer)
        return
    if kind == "behavior":
        trainer = str(content.get("trainer_type", content.get("trainer", trainer)))
    named = {
        "behavior": schema.BEHAVIOR,
        "sampler": schema.SAMPLER,
        "hyperparameters": schema.HYPERPARAMETERS.get(trainer),
    }
    if not isinstance(section := named.get(kind) if isinstance(kind, str) else kind, Section):
        return
    yield Place(at, section, content, is_written)
    for key, inner in section.keys.items():
        if key == "sampler_parameters":
            inner = schema.SAMPLERS.get(str(content.get("sampler_type")), inner)
        if key in content or key not in NEVER_IMPLIED:
            yield from _places(content.get(key), inner, (*at, key), key in content, trainer)


def _paths(value: Any) -> Iterator[KeyPath]:
    yield ()
    for key, item in enumerate(value) if isinstance(value, list) else as_mapping(value).items():
        yield from ((key, *path) for path in _paths(item))


def _unshared(value: Any) -> Any:
    """A deep copy in which sections that share a YAML anchor stop sharing it."""
    if isinstance(value, dict):
        return {str(key): _unshared(item) for key, item in value.items()}
    return [_unshared(item) for item in value] if isinstance(value, list) else value

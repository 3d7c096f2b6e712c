"""Finds the keys and files of older releases, and works out what they would be today."""

from typing import Any

from mla_watch.model.config import trainer_schema as schema
from mla_watch.model.config.behavior import as_mapping, as_number
from mla_watch.model.config.slips import OldConfig, OldParameterFile, OldSections, RenamedKey, ReplacedKeys

from .repair import NAMES, Place, Repair
from .trainer_config import TrainerConfig
from .yaml_file import Document

OLD_SECTIONS = ("curriculum", "parameter_randomization")


def as_old_file(document: Document) -> OldConfig | OldParameterFile | None:
    """The file as a config, curriculum or sampler file of a release before 0.17. None if it is none of those."""
    config = TrainerConfig(document.data)
    if not config.data:
        return None
    position = document.position_of((next(iter(config.data)),))
    if config.is_old_format:
        behaviors = [config.section("default") | config.section(name) for name in config.data if name != "default"]
        return OldConfig(position, tuple(behaviors))
    if config.data.keys() & set(schema.SECTIONS):
        return None
    keys = {key for name in config.data for key in config.section(name)}
    if "thresholds" in keys:
        return OldParameterFile(position, "curriculum", _as_parameters(config.data))
    if "sampler-type" in keys:
        return OldParameterFile(position, "sampler", _as_parameters(config.data))
    return None


def take_out_old_keys(repair: Repair, place: Place) -> bool:
    """Puts right one kind of old key in this section, as one slip. Says whether there was any."""
    if place.section is NAMES:
        return False
    return _take_out_old_sections(repair, place) or _rename(repair, place) or _take_out_replaced(repair, place)


def _take_out_old_sections(repair: Repair, place: Place) -> bool:
    """Takes out a top-level `curriculum` or `parameter_randomization`, as one slip. Says whether there was any."""
    content = place.content
    keys = [key for key in OLD_SECTIONS if key in content and not isinstance(content[key], list)]
    if place.path or not keys:
        return False
    current = as_mapping(content.get("environment_parameters"))
    parameters: dict[str, Any] = {}
    for key in keys:
        parameters |= _as_parameters(content.pop(key))
    slip = OldSections(
        repair.position_of(place, keys[0]),
        tuple(keys),
        is_refused=place.refuses_unknown_keys,
        parameters=parameters | current,
        has_parameters=bool(current),
    )
    repair.slips.append(slip)
    return True


def _rename(repair: Repair, place: Place) -> bool:
    """Gives the section's first renamed key its present name, as a slip. Says whether there was one."""
    for key in place.content:
        new_name = schema.RENAMED_KEYS.get(key)
        if new_name and new_name in place.section.keys:
            position = repair.position_of(place, key)
            repair.slips.append(RenamedKey(position, (key,), place.refuses_unknown_keys, new_name))
            repair.move(place, key, (*place.path, new_name))
            return True
    return False


def _take_out_replaced(repair: Repair, place: Place) -> bool:
    """Takes out the old keys that other settings have replaced, as one slip. Says whether there were any."""
    content = place.content
    keys = [key for key in content if key in schema.REPLACED_KEYS]
    if not keys:
        return False
    if "use_recurrent" in keys:
        # These two had a meaning only beside it.
        keys += [key for key in schema.MEMORY_DEFAULTS if key in content and key not in place.section.keys]
    slip = ReplacedKeys(
        repair.position_of(place, keys[0]),
        tuple(keys),
        is_refused=place.refuses_unknown_keys,
        values={key: content.pop(key) for key in keys},
        has_memory="memory" in content,
    )
    repair.slips.append(slip)
    return True


def _as_parameters(section: Any) -> dict[str, Any]:
    """Old curricula or samplers as `environment_parameters`.

    Made here, because the trainer's converter writes lessons that the trainer itself refuses.
    """
    parameters: dict[str, Any] = {}
    for name, entry in as_mapping(section).items():
        old = {key.replace("-", "_"): value for key, value in as_mapping(entry).items()}
        if "sampler_type" in old:
            sampler_type = old.pop("sampler_type")
            parameters[name] = {"sampler_type": sampler_type, "sampler_parameters": old.get("sampler_parameters", old)}
        elif "curriculum" in old:
            parameters[name] = old
        for parameter, written in as_mapping(old.get("parameters")).items():
            values = written if isinstance(written, list) else [written]
            parameters[parameter] = {"curriculum": _lessons(name, old, values)}
    return parameters


def _lessons(behavior: str, old: dict[str, Any], values: list[Any]) -> list[dict[str, Any]]:
    """One lesson for each value that the old curriculum's thresholds can reach."""
    thresholds = old["thresholds"] if isinstance(old.get("thresholds"), list) else []
    criteria = {"behavior": behavior} | {key: value for key, value in old.items() if key in schema.CRITERIA.keys}
    reached = values[: len(thresholds) + 1]
    lessons: list[dict[str, Any]] = [
        {"name": f"Lesson{index}", "value": as_number(value)} for index, value in enumerate(reached)
    ]
    for lesson, threshold in zip(lessons[:-1], thresholds, strict=False):
        lesson["completion_criteria"] = criteria | {"threshold": threshold}
    return lessons

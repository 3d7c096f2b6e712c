"""Finds keys that are misspelt or in the wrong place. Keys that slipped together are one slip."""

import math
from typing import Any

from mla_watch.model.config import trainer_schema as schema
from mla_watch.model.config.behavior import as_mapping
from mla_watch.model.config.position import KeyPath
from mla_watch.model.config.slips import PLACEHOLDER_NAME, Level, MissingLevel, MisspeltKey, StrayKeys
from mla_watch.model.wording import nearest

from .old_keys import take_out_old_keys
from .repair import NAMES, PARAMETER, Place, Repair
from .yaml_file import Document

# A block that was moved may hold slips of its own. The limit keeps a file of nonsense quick.
MOST_REPAIRS = 30
SIGNS_OF_A_BEHAVIOR = schema.BEHAVIOR.keys.keys() - {"network_settings"}
# Where keys go once the level above them is there.
PATH_OF_LEVEL: dict[Level, KeyPath] = {
    "behaviors": ("behaviors",),
    "environment_parameters": ("environment_parameters",),
    "behavior name": ("behaviors", PLACEHOLDER_NAME),
}


def put_in_place(document: Document) -> Repair:
    """The config as it was meant, and the slips in which the written one differs."""
    repair = Repair(document)
    for _ in range(MOST_REPAIRS):
        if not _repair_first_slip(repair):
            break
    return repair


def _repair_first_slip(repair: Repair) -> bool:
    """Puts right the first slip in the config. Says whether there was one, as does each step that it tries."""
    places = repair.places()
    return any(
        take_out_old_keys(repair, place)
        or _respell(repair, place)
        or _add_level(repair, place)
        or _add_curriculum(repair, place)
        or _move_strays(repair, place, places)
        for place in places
        if place.content
    )


def _unknown_keys(place: Place) -> list[str]:
    """The keys that do not belong in this section. Among the user's own names, those that are the trainer's words."""
    if place.section is not NAMES:
        return [key for key in place.content if key not in place.section.keys]
    if place.path == ("behaviors",):
        return [
            key
            for key, value in place.content.items()
            if key in schema.HOMES and (key == "default_settings" or not _is_behavior(value))
        ]
    blocks = schema.TOP.keys.keys() | PARAMETER.keys.keys()
    return [key for key, value in place.content.items() if key in blocks and not isinstance(value, int | float)]


def _is_behavior(value: Any) -> bool:
    return bool(as_mapping(value).keys() & {"trainer_type", "hyperparameters"})


def _respell(repair: Repair, place: Place) -> bool:
    """Corrects the section's first misspelt key, as a slip. Says whether there was one."""
    unused = place.section.keys.keys() - place.content.keys()
    for key in _unknown_keys(place):
        close = nearest(key, unused, most=1, cutoff=0.8)
        if close and key not in schema.HOMES:
            position = repair.position_of(place, key)
            repair.slips.append(MisspeltKey(position, (key,), place.refuses_unknown_keys, meant=close[0]))
            repair.move(place, key, (*place.path, close[0]))
            return True
    return False


def _add_level(repair: Repair, place: Place) -> bool:
    """Moves keys under a missing level, such as `behaviors:` or a behavior's name. Says whether it moved any.

    The level was left out, or is not above what it should hold.
    """
    missing = _missing_level(repair.document.data, place)
    if not missing:
        return False
    level, keys = missing
    if not _was_carried_along(repair, place, PATH_OF_LEVEL[level]):
        slip = MissingLevel(
            repair.position_of(place, keys[0]),
            tuple(keys),
            is_refused=place.refuses_unknown_keys,
            level=level,
            has_behaviors="behaviors" in repair.document.data,
        )
        repair.slips.append(slip)
    _move_home(repair, place, keys, PATH_OF_LEVEL[level])
    return True


def _missing_level(data: dict[str, Any], place: Place) -> tuple[Level, list[str]] | None:
    """The level, such as `behaviors`, that is missing above some keys of this section, and those keys. Else None."""
    unknown = _unknown_keys(place)
    names = [
        key
        for key in unknown
        if key not in schema.HOMES and as_mapping(place.content[key]).keys() & SIGNS_OF_A_BEHAVIOR
    ]
    if names and (not place.path or _is_behavior(place.content[names[0]])):
        return "behaviors", names
    parameters = [key for key in unknown if _is_parameter(place, key)]
    if parameters:
        return "environment_parameters", parameters
    settings = [key for key in unknown if key in schema.BEHAVIOR.keys]
    has_behavior = any(name not in schema.HOMES for name in as_mapping(data.get("behaviors")))
    if settings and place.path in ((), ("behaviors",)) and not has_behavior and "default_settings" not in data:
        return "behavior name", settings
    return None


def _is_parameter(place: Place, key: str) -> bool:
    """Whether this key looks like the name of an environment parameter."""
    if key in schema.HOMES or key in PARAMETER.keys or key in schema.LESSON.keys:
        return False
    value = place.content[key]
    if as_mapping(value).keys() & PARAMETER.keys.keys():
        return True
    is_after_empty_section = not place.path and place.content.get("environment_parameters", {}) is None
    return is_after_empty_section and isinstance(value, int | float)


def _add_curriculum(repair: Repair, place: Place) -> bool:
    """Adds `curriculum:` where lessons stand directly under their parameter's name. Says whether it did."""
    if place.path != ("environment_parameters",):
        return False
    unknown = _unknown_keys(place)
    for key, value in place.content.items():
        if key not in unknown and _is_lessons(value):
            slip = MissingLevel(
                repair.position_of(place, key),
                (key,),
                is_refused=True,
                level="curriculum",
                has_behaviors="behaviors" in repair.document.data,
            )
            repair.slips.append(slip)
            repair.move(place, key, (*place.path, key, "curriculum"))
            return True
    return False


def _is_lessons(value: Any) -> bool:
    return isinstance(value, list) and any("value" in as_mapping(item) for item in value)


def _move_strays(repair: Repair, place: Place, places: list[Place]) -> bool:
    """Moves the first key that belongs in another section, with the others that belong there too."""
    homes = {key: _home_of(key, place, places, repair.document) for key in _unknown_keys(place)}
    home = next(filter(None, homes.values()), None)
    if home is None:
        return False
    keys = [key for key in homes if homes[key] is home]
    if not _was_carried_along(repair, place, home.path):
        is_taken_for_behavior = keys == ["default_settings"] and place.path == ("behaviors",)
        slip = StrayKeys(
            repair.position_of(place, keys[0]),
            tuple(keys),
            is_refused=place.refuses_unknown_keys and not is_taken_for_behavior,
            home=home.path,
            is_home_written=home.is_written,
            also_at_home=tuple(key for key in keys if home.content.get(key) is not None),
            is_torn_off=place.section is NAMES or home.is_left_empty,
            is_taken_for_behavior=is_taken_for_behavior,
        )
        repair.slips.append(slip)
    _move_home(repair, place, keys, home.path)
    return True


def _move_home(repair: Repair, place: Place, keys: list[str], home: KeyPath) -> None:
    """Moves keys into the section at `home`, and notes that they were out of place."""
    for key in keys:
        repair.move(place, key, (*home, key))
        repair.moved.add((*home, key))


def _was_carried_along(repair: Repair, place: Place, home: KeyPath) -> bool:
    """Whether keys that belong at `home` are in this section only because the section itself was out of place.

    A block that slipped out takes in the lines that followed it, which is no slip of theirs.
    """
    return place.path in repair.moved and home == place.path[: len(home)]


def _home_of(key: str, place: Place, places: list[Place], document: Document) -> Place | None:
    """The section that this key has most likely slipped out of."""
    is_hyperparameter = any(key in section.keys for section in schema.HYPERPARAMETERS.values())
    if is_hyperparameter and place.path[-1:] == ("hyperparameters",):
        # It is another trainer's, and is where it was meant to be.
        return None
    line = document.line_of((*place.path, key))

    def distance(home: Place) -> tuple[float, ...]:
        # Of several behaviors or parameters, a key has slipped out of the one above it.
        lines_below_owner = line - document.line_of(home.path[:2]) if len(home.path) > 1 else 0
        home_line = document.line_of(home.path)
        lines_below_home = line - home_line if home.is_written and home_line < line else math.inf
        return (
            -_shared_depth(home.path, place.path),
            not home.is_left_empty,
            len(home.path),
            lines_below_owner < 0,
            abs(lines_below_owner),
            lines_below_home,
        )

    homes = [home for home in places if key in home.section.keys and _is_near(home, place)]
    return min(homes, key=distance, default=None)


def _shared_depth(first: KeyPath, second: KeyPath) -> int:
    depth = 0
    while depth < min(len(first), len(second)) and first[depth] == second[depth]:
        depth += 1
    return depth


def _is_near(home: Place, place: Place) -> bool:
    """Whether a key could have slipped from `home` to `place`. None slips into another behavior or parameter."""
    return (
        len(place.path) < 2
        or len(home.path) < 2
        or home.path[:2] == place.path[:2]
        or home.path[0] == place.path[0] == "default_settings"
    )

"""Finds keys that are misspelt or in the wrong place. Keys that slipped together are one finding."""

import itertools
import math
from collections.abc import Callable
from typing import Any

from mla_watch.model.config import trainer_schema as schema
from mla_watch.model.config.behavior import as_mapping
from mla_watch.model.wording import nearest
from mla_watch.sources.config.yaml_file import KeyPath

from .repair import NAMES, PARAMETER, Place, Repair, listed

# A block that was moved may hold slips of its own. The limit keeps a file of nonsense quick.
MOST_REPAIRS = 30
NAME = "YourBehaviorName"
SIGNS_OF_A_BEHAVIOR = schema.BEHAVIOR.keys.keys() - {"network_settings"}


def put_in_place(repair: Repair, first: Callable[[Repair, Place], bool]) -> None:
    """`first` may deal with a section's keys before they are taken for slips, and says whether it did."""
    for _ in range(MOST_REPAIRS):
        places = repair.places()
        if not any(
            first(repair, place)
            or _respell(repair, place)
            or _add_level(repair, place)
            or _move_strays(repair, place, places)
            for place in places
            if place.content
        ):
            return


def _unknown(place: Place) -> list[str]:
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


def _effect(repair: Repair, place: Place) -> str:
    repair.was_refused |= not place.section.lenient
    return "ignores it and says nothing" if place.section.lenient else "refuses it"


def _respell(repair: Repair, place: Place) -> bool:
    for key in _unknown(place):
        close = nearest(key, place.section.keys.keys() - place.content.keys(), 1, cutoff=0.8)
        if close and key not in schema.HOMES:
            message = f"`{key}` is not a setting here, and the trainer {_effect(repair, place)}."
            fix = f"Did you mean `{close[0]}`?"
            repair.problems.add("config-unknown-key", "warning", (*place.path, key), message, fix)
            repair.move(place, key, (*place.path, close[0]))
            return True
    return False


def _add_level(repair: Repair, place: Place) -> bool:
    """A level such as `behaviors:` or a behavior's name was left out, or is not above what it should hold."""
    unknown, data = _unknown(place), repair.document.data
    names = [
        key
        for key in unknown
        if key not in schema.HOMES and as_mapping(place.content[key]).keys() & SIGNS_OF_A_BEHAVIOR
    ]
    settings = [key for key in unknown if key in schema.BEHAVIOR.keys]
    has_behavior = any(name not in schema.HOMES for name in as_mapping(data.get("behaviors")))
    target: KeyPath
    if names and (not place.path or _is_behavior(place.content[names[0]])):
        keys, target, cause = names, ("behaviors",), f"{listed(names)} must be directly under `behaviors:`"
        fix = f"Indent {listed(names)} one level deeper than `behaviors:`, below it, with all that it holds."
        if "behaviors" not in data:
            fix = f"Add `behaviors:` as a line above, and indent {listed(names)} under it, with all that it holds."
    elif keys := [key for key in unknown if _is_parameter(place, key)]:
        target, cause = ("environment_parameters",), f"{listed(keys)} must be directly under `environment_parameters:`"
        fix = f"Move {listed(keys)} there, one level deeper than `environment_parameters:`, with all that it holds."
    elif settings and place.path in ((), ("behaviors",)) and not has_behavior and "default_settings" not in data:
        keys, target, cause = settings, ("behaviors", NAME), "These settings belong to no behavior"
        lines = f"`{NAME}:`" if "behaviors" in data else f"`behaviors:` and under it `{NAME}:`"
        fix = f"Add {lines} above them, with the Behavior Name from Unity, and indent them under it."
    elif place.path == ("environment_parameters",) and (
        keys := [k for k, v in place.content.items() if k not in unknown and _is_lessons(v)]
    ):
        message = f"The lessons of `{keys[0]}` are not under `curriculum:`, and the trainer refuses that."
        fix = f"Add `curriculum:` under `{keys[0]}`, and indent the lessons under it."
        repair.problems.add("config-indent", "critical", (*place.path, keys[0]), message, fix)
        repair.move(place, keys[0], (*place.path, keys[0], "curriculum"))
        repair.was_refused = True
        return True
    else:
        return False
    if not _was_carried_along(repair, place, target):
        message = f"{cause}, and the trainer {_effect(repair, place)}."
        repair.problems.add(
            "config-indent", "warning" if place.section.lenient else "critical", (*place.path, keys[0]), message, fix
        )
    for key in keys:
        repair.move(place, key, (*target, key))
        repair.moved.add((*target, key))
    return True


def _is_parameter(place: Place, key: str) -> bool:
    if key in schema.HOMES or key in PARAMETER.keys or key in schema.LESSON.keys:
        return False
    is_after_empty_section = not place.path and place.content.get("environment_parameters", {}) is None
    value = place.content[key]
    return bool(as_mapping(value).keys() & PARAMETER.keys.keys()) or (
        is_after_empty_section and isinstance(value, int | float)
    )


def _is_lessons(value: Any) -> bool:
    return isinstance(value, list) and any("value" in as_mapping(item) for item in value)


def _move_strays(repair: Repair, place: Place, places: list[Place]) -> bool:
    homes = {key: home for key in _unknown(place) if (home := _home(repair, place, key, places))}
    if not homes:
        return False
    home = next(iter(homes.values()))
    keys = [key for key in homes if homes[key] is home]
    if not _was_carried_along(repair, place, home.path):
        _report_strays(repair, place, keys, home)
    for key in keys:
        repair.move(place, key, (*home.path, key))
        repair.moved.add((*home.path, key))
    return True


def _was_carried_along(repair: Repair, place: Place, home: KeyPath) -> bool:
    """A block that slipped out takes in the lines that followed it, which is no slip of theirs."""
    return place.path in repair.moved and home == place.path[: len(home)]


def _report_strays(repair: Repair, place: Place, keys: list[str], home: Place) -> None:
    verb, them = ("is", "it") if len(keys) == 1 else ("are", "them")
    name = ".".join(map(str, home.path[2:] if home.path[:1] == ("behaviors",) and home.path[2:] else home.path[-1:]))
    # Here the trainer sees one more behavior, with a strange name.
    is_accepted = keys == ["default_settings"] and place.path == ("behaviors",)
    effect = "takes it for a behavior" if is_accepted else _effect(repair, place).replace(" it", f" {them}")
    if not home.path:
        fix = f"Move {them} to the top level, with no indent."
    elif home.is_written and home.path[:-1] == place.path:
        fix = f"Indent {them} under `{name}`."
    else:
        fix = f"Move {them} under `{name}`{'' if home.is_written else ', which you need to add'}."
    if twice := [key for key in keys if home.content.get(key) is not None]:
        fix += f" It has {listed(twice)} already: keep the value that you mean."
    is_torn_off = place.section is NAMES or (home.is_written and not home.content)
    is_fatal = is_torn_off and not (is_accepted or place.section.lenient)
    message = f"{listed(keys)} {verb} in the wrong place, and the trainer {effect}."
    rule = "config-indent" if is_fatal else "config-unknown-key"
    repair.problems.add(rule, "critical" if is_fatal else "warning", (*place.path, keys[0]), message, fix)


def _home(repair: Repair, place: Place, key: str, places: list[Place]) -> Place | None:
    line_of = repair.document.line_of
    line = line_of((*place.path, key))

    def distance(home: Place) -> tuple[int, bool, int, bool, int, float]:
        shared = sum(itertools.takewhile(bool, (a == b for a, b in zip(home.path, place.path, strict=False))))
        # Of several behaviors or parameters, a key has slipped out of the one above it.
        gap = line - line_of(home.path[:2]) if len(home.path) > 1 else 0
        since = line - line_of(home.path) if home.is_written and line_of(home.path) < line else math.inf
        is_empty = home.is_written and not home.content
        return -shared, not is_empty, len(home.path), gap < 0, abs(gap), since

    is_foreign = place.path[-1:] == ("hyperparameters",) and any(
        key in each.keys for each in schema.HYPERPARAMETERS.values()
    )
    homes = [] if is_foreign else [home for home in places if key in home.section.keys and _is_near(home, place)]
    return min(homes, key=distance, default=None)


def _is_near(home: Place, place: Place) -> bool:
    """A key does not slip from one behavior or parameter into another."""
    return (
        len(place.path) < 2
        or len(home.path) < 2
        or home.path[:2] == place.path[:2]
        or home.path[0] == place.path[0] == "default_settings"
    )

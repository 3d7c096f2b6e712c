"""What changed in the game from one run to another: its code, its build, its sensors and its actions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mla_watch.logs.inspection import Inspection
from mla_watch.settings.game_record import GameRecord, differences
from mla_watch.wording import plural

from .track import Track


@dataclass(frozen=True)
class GameChange:
    from_run: str
    to_run: str
    differences: tuple[str, ...]


def game_changes(tracks: Sequence[Track]) -> tuple[GameChange, ...]:
    """Each run against the first that has the same thing on file."""
    changes = []
    for index, new in enumerate(tracks):
        known: set[str] = set()
        for old in tracks[:index]:
            parts = _parts(old) & _parts(new) - known
            known |= parts
            if found := _differences(old, new, parts):
                changes.append(GameChange(old.run_id, new.run_id, found))
    return tuple(changes)


def games_differ(old: Track, new: Track) -> bool:
    return bool(_differences(old, new, _parts(old) & _parts(new)))


def agent_differences(old: Inspection, new: Inspection) -> list[str]:
    """In sensors and actions, a sentence each."""
    return [*_sensor_differences(old, new), *_action_differences(old, new)]


def _parts(track: Track) -> set[str]:
    game = track.game
    parts = {
        "code": game and (game.commit or game.scripts is not None),
        "build": game and game.build,
        "agent": track.inspection,
    }
    return {name for name, is_known in parts.items() if is_known}


def _differences(old: Track, new: Track, parts: set[str]) -> tuple[str, ...]:
    found = []
    if old.game and new.game and "code" in parts:
        found += differences(replace(old.game, build=None), new.game)
    if old.game and new.game and "build" in parts:
        found += differences(GameRecord(build=old.game.build), new.game)
    if old.inspection and new.inspection and "agent" in parts:
        found += agent_differences(old.inspection, new.inspection)
    return tuple(found)


def _sensor_differences(old: Inspection, new: Inspection) -> Iterator[str]:
    before, after = (
        Counter(f"{sensor.name} (size {' by '.join(map(str, sensor.shape))})" for sensor in each.sensors)
        for each in (old, new)
    )
    gone, added = ", ".join((before - after).elements()), ", ".join((after - before).elements())
    if gone and added:
        yield f"The sensors changed from {gone} to {added}."
    elif gone or added:
        yield f"The agent no longer has {gone}." if gone else f"The agent now also has {added}."


def _action_differences(old: Inspection, new: Inspection) -> Iterator[str]:
    if (before := _actions(old)) != (after := _actions(new)):
        yield f"The actions changed from {before} to {after}."


def _actions(inspection: Inspection) -> str:
    continuous = sum(action.kind == "continuous" for action in inspection.actions)
    sizes = [str(len(action.shares)) for action in inspection.actions if action.kind == "discrete"]
    parts = [plural(continuous, "continuous action")] if continuous else []
    parts += (
        [f"{plural(len(sizes), 'discrete branch', 'discrete branches')} (size {', '.join(sizes)})"] if sizes else []
    )
    return " and ".join(parts) or "none"

"""What changed in the game from one run to another: its code and settings, its build, its sensors and its actions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from mla_watch.model.logs.inspection import Inspection
from mla_watch.runs.comparison.track import Track
from mla_watch.runs.records.game import GameRecord, differences
from mla_watch.sources.project.model_fit import actions_text

from .project import ProjectChanges, SourceLine, project_changes
from .rewards import rewards_differ

SAME_BUILD = "Both runs played the same build, so these edits made no difference to them."


@dataclass(frozen=True)
class GameChange:
    from_run: str
    to_run: str
    differences: tuple[str, ...]
    source: tuple[SourceLine, ...] = ()


def game_changes(tracks: Sequence[Track]) -> tuple[GameChange, ...]:
    """Each run against the first that has the same thing on file."""
    changes = []
    for index, new in enumerate(tracks):
        known: set[str] = set()
        for old in tracks[:index]:
            parts = _parts(old) & _parts(new) - known
            known |= parts
            edits = _edits(old, new, parts)
            if found := _differences(old, new, parts, edits):
                remark = [SAME_BUILD] if edits and _is_same_build(old, new) else []
                changes.append(GameChange(old.run_id, new.run_id, (*found, *remark), edits.source))
    return tuple(changes)


def games_differ(old: Track, new: Track) -> bool:
    parts = _parts(old) & _parts(new)
    edits = ProjectChanges() if _is_same_build(old, new) else _edits(old, new, parts)
    return bool(_differences(old, new, parts, edits))


def were_rewarded_differently(tracks: Sequence[Track]) -> bool:
    return any(rewards_differ(a.rewards, b.rewards, _is_same_build(a, b)) for a, b in combinations(tracks, 2))


def agent_differences(old: Inspection, new: Inspection) -> list[str]:
    """In sensors and actions, a sentence each."""
    return [*_sensor_differences(old, new), *_action_differences(old, new)]


def _parts(track: Track) -> set[str]:
    game = track.game
    parts = {
        "code": game and (game.commit or game.scripts is not None),
        "build": game and game.build,
        "agent": track.inspection,
        "project": track.project,
    }
    return {name for name, is_known in parts.items() if is_known}


def _is_same_build(old: Track, new: Track) -> bool:
    return bool(old.game and new.game and old.game.build and old.game.build == new.game.build)


def _edits(old: Track, new: Track, parts: set[str]) -> ProjectChanges:
    if not (old.project and new.project and "project" in parts):
        return ProjectChanges()
    return project_changes(old.project, new.project, {old.behavior, new.behavior})


def _differences(old: Track, new: Track, parts: set[str], edits: ProjectChanges) -> tuple[str, ...]:
    found = edits.sentences
    if old.game and new.game and "code" in parts:
        found += differences(replace(edits.untold(old.game), build=None), edits.untold(new.game))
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
    sizes = [len(action.shares) for action in inspection.actions if action.kind == "discrete"]
    return actions_text(continuous, sizes)

"""Tells a run of another game from a run of an edited one. Many games keep the name "My Behavior"."""

from collections.abc import Sequence

from mla_watch.model.logs.inspection import Inspection
from mla_watch.runs.differences.between import were_rewarded_differently

from .track import Track


def by_game(tracks: Sequence[Track]) -> list[list[Track]]:
    """Sorts runs into one list for each game, the game with most runs first.

    Runs whose sensors and actions are unknown are left out. A chain of edits is one game.
    """
    games: list[list[Track]] = []
    for track in tracks:
        if not track.version.inspection:
            continue
        joined = [track]
        apart = []
        for game in games:
            if any(_may_be_one_game(track, other) for other in game):
                joined = game + joined
            else:
                apart.append(game)
        games = [*apart, joined]
    return sorted(games, key=len, reverse=True)


def _may_be_one_game(one: Track, other: Track) -> bool:
    if not (one.version.inspection and other.version.inspection):
        return True
    # Shapes alone count here: a sensor that is renamed makes no other game.
    same_sensors = _sensor_shapes(one.version.inspection) == _sensor_shapes(other.version.inspection)
    same_actions = _action_shapes(one.version.inspection) == _action_shapes(other.version.inspection)
    if same_sensors and same_actions:
        return True
    # One is a retry of the other, or both are of a third.
    if one.family & other.family:
        return True
    classes = _agent_classes(one)
    other_classes = _agent_classes(other)
    if classes and other_classes:
        return bool(classes & other_classes)
    # With nothing else to go by, one change is an edit, and two are another game.
    return (same_sensors or same_actions) and not were_rewarded_differently([one.version, other.version])


def _sensor_shapes(inspection: Inspection) -> list[list[int]]:
    return sorted(sensor.shape for sensor in inspection.sensors)


def _action_shapes(inspection: Inspection) -> list[tuple[str, int]]:
    return [(action.kind, len(action.shares)) for action in inspection.actions]


def _agent_classes(track: Track) -> set[str]:
    project = track.version.project
    agents = project.candidates if project else ()
    return {agent.class_name for agent in agents if agent.behavior and agent.behavior.name == track.behavior}

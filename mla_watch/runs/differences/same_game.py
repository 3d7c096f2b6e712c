"""Tells a run of another game from a run of an edited one. Many games keep the name "My Behavior"."""

from collections.abc import Sequence

from mla_watch.model.logs.inspection import Inspection
from mla_watch.runs.comparison.track import Track

from .game_changes import were_rewarded_differently


def by_game(tracks: Sequence[Track]) -> list[list[Track]]:
    """The runs whose sensors and actions are known, the game with most runs first. A chain of edits is one game."""
    games: list[list[Track]] = []
    for track in tracks:
        if not track.inspection:
            continue
        joined, apart = [track], []
        for game in games:
            if any(_may_be_one_game(track, other) for other in game):
                joined = game + joined
            else:
                apart.append(game)
        games = [*apart, joined]
    return sorted(games, key=len, reverse=True)


def _may_be_one_game(one: Track, other: Track) -> bool:
    if not (one.inspection and other.inspection):
        return True
    same_sensors = _sensor_shapes(one.inspection) == _sensor_shapes(other.inspection)
    same_actions = _action_shapes(one.inspection) == _action_shapes(other.inspection)
    if same_sensors and same_actions:
        return True
    # One is a retry of the other, or both are of a third.
    if one.family & other.family:
        return True
    if (classes := _agent_classes(one)) and (other_classes := _agent_classes(other)):
        return bool(classes & other_classes)
    # With nothing else to go by, one change is an edit, and two are another game.
    return (same_sensors or same_actions) and not were_rewarded_differently([one, other])


def _sensor_shapes(inspection: Inspection) -> list[list[int]]:
    return sorted(sensor.shape for sensor in inspection.sensors)


def _action_shapes(inspection: Inspection) -> list[tuple[str, int]]:
    return [(action.kind, len(action.shares)) for action in inspection.actions]


def _agent_classes(track: Track) -> set[str]:
    agents = track.project.candidates if track.project else ()
    return {agent.class_name for agent in agents if agent.behavior and agent.behavior.name == track.behavior}

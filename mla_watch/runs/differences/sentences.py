"""The differences of a game, a sentence each. They are worded here as they are part of the Python API's `Comparison`.

None holds source text, so they can be shared.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import PurePosixPath

from mla_watch.model.wording import plural, some_of

from .agents import SettingChange
from .between import Differences, SensorShape
from .change import Membership
from .project import ProjectChanges, SourceLine

MOST_NUMBERS = 3
MOST_SCRIPTS = 5


def game_sentences(differences: Differences) -> list[str]:
    """A sentence for each change in the game: in the project, git, the build, the sensors and the actions, in order."""
    sentences = project_sentences(differences.project)
    if differences.commit:
        sentences.append(f"The git commit changed from {differences.commit.old[:8]} to {differences.commit.new[:8]}.")
    scripts = _scripts_not_yet_told(differences)
    if scripts:
        sentences.append(f"The C# code changed in {some_of(scripts, MOST_SCRIPTS)}.")
    if differences.is_same_build is False:
        sentences.append("The build changed.")
    if differences.sensors:
        sentences.append(_of_sensors(differences.sensors))
    if differences.actions:
        sentences.append(f"The actions changed from {differences.actions.old} to {differences.actions.new}.")
    return sentences


def project_sentences(changes: ProjectChanges | None) -> list[str]:
    """A sentence for each edit in the Unity project."""
    if not changes:
        return []
    sentences = []
    if changes.scenes:
        sentences.append(
            f"The scenes in use changed from {_names(changes.scenes.old)} to {_names(changes.scenes.new)}."
        )
    sentences += _came_and_went("agents", changes.agent_classes)
    sentences += _came_and_went("scripts that observe or reward", changes.scripts)
    sentences += map(_of_setting, changes.settings)
    if changes.tags.added:
        sentences.append(f"The project's tags now include {', '.join(changes.tags.added)}.")
    if changes.tags.gone:
        sentences.append(f"The project's tags no longer include {', '.join(changes.tags.gone)}.")
    for retagging in changes.retagged:
        sentences.append(f"The objects tagged {some_of(retagging.tags, MOST_NUMBERS)} changed in {retagging.path}.")
    for path in changes.edited_scripts:
        sentences.append(_of_script(path, [line for line in changes.source if line.path == path]))
    return list(dict.fromkeys(sentences))


def _scripts_not_yet_told(differences: Differences) -> list[str]:
    """The scripts that changed by git, less those that the sentences on the project already name.

    Git's paths start at the repository, which may lie above the project.
    """
    edited = differences.project.edited_scripts if differences.project else []
    told = tuple(f"/{path}" for path in edited)
    return [path for path in differences.scripts if not f"/{path}".endswith(told)]


def _came_and_went(what: str, membership: Membership[str]) -> Iterator[str]:
    if membership.added:
        yield f"The {what} now include {_names(membership.added)}."
    if membership.gone:
        yield f"The {what} no longer include {_names(membership.gone)}."


def _of_setting(change: SettingChange) -> str:
    if change.old is None:
        return f"{change.owner}: {change.name} changed."
    return f"{change.owner}: {change.name} changed from {change.old} to {change.new}."


def _of_script(path: str, lines: Sequence[SourceLine]) -> str:
    """The sentence on an edited script, which names the changed lines where they are known."""
    if not lines:
        return f"{path} changed. Its lines are kept only on the computer that trained."
    numbers = [str(line.line) for line in lines if line.change == "added"]
    if not numbers:
        return f"{path} lost {plural(len(lines), 'line')}."
    noun = "lines" if len(numbers) > 1 else "line"
    return f"{path} changed in {noun} {some_of(numbers, MOST_NUMBERS)}."


def _of_sensors(sensors: Membership[SensorShape]) -> str:
    if not sensors.added:
        return f"The agent no longer has {_sensors(sensors.gone)}."
    if not sensors.gone:
        return f"The agent now also has {_sensors(sensors.added)}."
    return f"The sensors changed from {_sensors(sensors.gone)} to {_sensors(sensors.added)}."


def _sensors(sensors: Iterable[SensorShape]) -> str:
    """Sensors as a list in words, each with its name and size."""
    return ", ".join(f"{sensor.name} (size {' by '.join(map(str, sensor.shape))})" for sensor in sensors)


def _names(paths: Collection[str]) -> str:
    """The last parts of these paths, sorted and joined with commas."""
    return ", ".join(sorted(PurePosixPath(path).name for path in paths))

"""What a launch stores of the Unity project, so that names and changes can be shown after the project has moved on."""

import contextlib
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from mla_watch.files import children, decode, write_json
from mla_watch.unity_project.facts import Agent, Project

from .launch_record import OWN_FOLDER
from .stored import FORMAT, read_record

MOST_SOURCE_BYTES = 2 * 10**6


@dataclass(frozen=True)
class ProjectRecord:
    # As in the record of its launch.
    started: float
    project: Project
    # The text of the scripts of its agents, and of others that give rewards, by path.
    sources: dict[str, str]
    # Whether the user named the scenes.
    has_chosen_scenes: bool = False

    @property
    def candidates(self) -> tuple[Agent, ...]:
        """The agents that may be running. Unless the user has said which, any scene may be played."""
        return tuple(self.project.agents_in_use) if self.has_chosen_scenes else self.project.agents


def record_project(project: Project, started: float) -> ProjectRecord:
    """The scripts in use come first, in case there are too many to keep."""
    scripts = sorted(project.scripts, key=lambda script: not script.is_in_use)
    helpers = (each.location.path for agent in project.agents_in_use for each in agent.observations.known)
    sources, room = {}, MOST_SOURCE_BYTES
    for path in dict.fromkeys([*helpers, *(path for script in scripts if script.scene for path in script.paths)]):
        with contextlib.suppress(OSError, UnicodeError):
            if (room := room - len(data := Path(project.root, path).read_bytes())) >= 0:
                sources[path] = decode(data)[0].replace("\r\n", "\n").replace("\r", "\n")
    return ProjectRecord(started, project, sources)


def project_record_paths(run: Path) -> list[Path]:
    return [path for path in children(run / OWN_FOLDER) if re.fullmatch(r"project-\d+\.json", path.name)]


def read_project_record(run: Path, started: float) -> ProjectRecord | None:
    return read_record(ProjectRecord, _path(run, started))


def _path(run: Path, started: float) -> Path:
    return run / OWN_FOLDER / f"project-{started * 1000:.0f}.json"


def write_project_record(run: Path, record: ProjectRecord) -> None:
    write_json(_path(run, record.started), {"format": FORMAT, **asdict(record)})

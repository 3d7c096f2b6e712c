"""What a launch stores of the Unity project, so that names and changes can be shown after the project has moved on."""

import contextlib
import hashlib
import re
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from mla_watch.model.project.facts import Agent, Project
from mla_watch.runs.differences.agents import NUMBER
from mla_watch.sources.project.files import ProjectFiles
from mla_watch.sources.project.object_tags import ObjectTags, object_tags
from mla_watch.sources.project.privacy import without_source
from mla_watch.system import private
from mla_watch.system.files import children, decode, write_json
from mla_watch.system.stored import FORMAT, parse_record, read_record

from .launch import OWN_FOLDER

MOST_SOURCE_BYTES = 2 * 10**6


@dataclass(frozen=True)
class ProjectRecord:
    # As in the record of its launch.
    started: float
    project: Project
    # The text of the scripts of its agents, and of others that give rewards, by path. Never stored in the run.
    sources: dict[str, str]
    # Whether the user named the scenes.
    has_chosen_scenes: bool = False
    # By scene.
    object_tags: dict[str, ObjectTags] = field(default_factory=dict)
    # The stored record has these in place of `sources`, and the key of the whole record in the user's data folder.
    source_hashes: dict[str, str] = field(default_factory=dict)
    private_key: str = ""

    @property
    def hashes(self) -> dict[str, str]:
        """Of each script's code, whether or not its text is at hand."""
        return self.source_hashes or {path: _code_hash(text) for path, text in self.sources.items()}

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
    scenes = dict.fromkeys(agent.scene for agent in project.agents if agent.scene)
    return ProjectRecord(started, project, sources, object_tags=object_tags(ProjectFiles(Path(project.root)), scenes))


def code_lines(text: str) -> list[tuple[int, str]]:
    """Without blank lines and lines of comment, which change no game."""
    lines = enumerate((line.strip().replace("\t", " ") for line in text.split("\n")), 1)
    return [(number, line) for number, line in lines if line and not line.startswith("//")]


def _code_hash(text: str) -> str:
    code = "\n".join("".join(line.split()) for _, line in code_lines(text))
    return hashlib.sha256(code.encode(errors="replace")).hexdigest()[:16]


def project_record_paths(run: Path) -> list[Path]:
    return [path for path in children(run / OWN_FOLDER) if re.fullmatch(r"project-\d+\.json", path.name)]


def read_project_record(run: Path, started: float) -> ProjectRecord | None:
    """Whole for the user who trained the run, and from an earlier release. Else it has no text of the project's."""
    stored = read_record(ProjectRecord, _path(run, started))
    if stored and (kept := private.recall(stored.private_key)) and (whole := parse_record(ProjectRecord, kept)):
        return replace(whole, started=stored.started)
    return stored


def _path(run: Path, started: float) -> Path:
    return run / OWN_FOLDER / f"project-{started * 1000:.0f}.json"


def write_project_record(run: Path, record: ProjectRecord) -> None:
    shareable = replace(
        record,
        project=replace(record.project, agents=tuple(map(_without_text, record.project.agents))),
        sources={},
        source_hashes=record.hashes,
        # With no time in it, launches of an unchanged project share one file.
        private_key=private.keep(asdict(replace(record, started=0))),
    )
    write_json(_path(run, record.started), {"format": FORMAT, **asdict(shareable)})


def _without_text(agent: Agent) -> Agent:
    """An expression may hold a string literal, and a text in the Inspector may be a key."""
    numbers = {name: value for name, value in agent.fields.items() if NUMBER.fullmatch(value)}
    return replace(without_source(agent), fields=numbers)

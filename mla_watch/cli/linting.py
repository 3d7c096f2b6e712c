"""What `lint` does with each kind of input."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mla_watch.launch.recordings import lint_recordings, recordings_in
from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.finding import Finding
from mla_watch.model.project.facts import Agent, Project
from mla_watch.model.wording import plural
from mla_watch.rules.config.lint import lint_file
from mla_watch.runs.watch_config import FILE_NAME, read_watch_config
from mla_watch.sources.config.yaml_file import YamlError, read_yaml
from mla_watch.sources.project.root import find_project, has_scripts, is_project, project_at, projects_below
from mla_watch.verdict.severities import as_preferred


@dataclass
class Linter:
    settings: Path | None
    ignore: Sequence[str]
    named_project: Path | None
    scenes: Sequence[str]
    found: dict[Path, list[Finding]] = field(default_factory=dict)
    # Those of `found` that are projects.
    projects: dict[Path, Project] = field(default_factory=dict)
    # Those of `projects` in which an agent's script or scene could not be read.
    incomplete: set[Path] = field(default_factory=set)
    errors: list[str] = field(default_factory=list)
    _read: dict[Path, Project] = field(default_factory=dict)
    _linted: dict[Path, Project] = field(default_factory=dict)

    def run(self, paths: Sequence[Path], trainer: str | None) -> None:
        folders = [path for path in paths if _means_project(path)]
        recordings = [path for path in paths if path.suffix.lower() == ".demo" or os.path.isdir(path)]
        configs = [path for path in paths if path not in recordings]
        for folder in folders if paths else [self._own_project()]:
            self._project(folder, judges_configs=not configs)
        for path in configs:
            self._config(path, folders[0] if folders else None)
        if recordings := [path for path in recordings if path not in folders or _has_recordings(path)]:
            self._recordings(recordings, trainer)

    def _options(self, beside: Path | None) -> WatchConfig:
        return read_watch_config(self.settings, beside, ignore=self.ignore, project=self.named_project)

    def _own_project(self) -> Path:
        root = find_project(named=self._options(None).project)
        if not (root or projects_below(Path()) or has_scripts(Path())):
            raise MlaWatchError(
                "There is no Unity project in or around this folder. Give its folder, a trainer config or a recording."
            )
        return root or Path()

    def read(self, root: Path) -> Project:
        # The parser takes a moment to load, and a config alone does not need it.
        from mla_watch.sources.project.reader import read_project

        if root not in self._read:
            self._read[root] = read_project(root, self.scenes)
        return self._read[root]

    def _project(self, folder: Path, judges_configs: bool) -> None:
        from mla_watch.rules.project.configs import check_own_configs
        from mla_watch.rules.project.lint import lint_project
        from mla_watch.sources.project.unread import unread_in_use

        try:
            project = self.read(root := project_at(folder))
        except MlaWatchError as error:
            self.errors.append(str(error))
            return
        around = [each for each in (folder.resolve(), Path.cwd()) if each in root.parents[:2]]
        problems = lint_project(project) + (check_own_configs(project, *around) if judges_configs else [])
        self.projects[folder] = project
        self.found[folder] = as_preferred(problems, self._options(root / FILE_NAME))
        if unread := unread_in_use(project, self.scenes):
            self.incomplete.add(folder)
            more = f" Nor could {plural(len(unread) - 1, 'more file')} be read." if unread[1:] else ""
            self.errors.append(f"The project was not fully checked: {unread[0]} {project.unread[unread[0]]}.{more}")

    def _config(self, path: Path, folder: Path | None) -> None:
        options = self._options(path)
        try:
            self.found[path] = as_preferred(lint_file(path), options)
            root = find_project(path, named=str(folder) if folder else options.project)
            if root:
                from mla_watch.rules.project.configs import check_behavior_names

                self.found[path] += as_preferred(check_behavior_names(read_yaml(path), self.read(root)), options)
        except YamlError:
            # That is among the findings.
            pass
        except MlaWatchError as error:
            self.errors.append(str(error))

    def _agents_near(self, recording: Path) -> Sequence[Agent]:
        from mla_watch.rules.project.running import with_lint

        if not (root := find_project(recording, named=self._options(None).project)):
            return ()
        if root not in self._linted:
            self._linted[root] = with_lint(self.read(root), warns=False)
        return self._linted[root].agents_in_use if self.scenes else self._linted[root].agents

    def _recordings(self, paths: Sequence[Path], trainer: str | None) -> None:
        from mla_watch.launch.install.trainer import find_trainer
        from mla_watch.rules.config.demo_paths import renaming
        from mla_watch.views.console.progress import working

        usable = list(filter(_has_recordings, paths))
        for path in (path for path in paths if path not in usable):
            why = "holds no `.demo` file" if os.path.isdir(path) else "is not there"
            missing = f"{path} {why}. Give a Unity project, a trainer config, a `.demo` file, or a folder of those."
            self.errors.append(f"{path}: {fix}" if (fix := renaming(path)) else missing)
        options = self._options(None)
        try:
            with working("Reading recordings"):
                judged = lint_recordings(usable, find_trainer(trainer), self._agents_near) if usable else {}
            self.found |= {path: as_preferred(problems, options) for path, problems in judged.items()}
        except MlaWatchError as error:
            self.errors.append(str(error))


def _means_project(path: Path) -> bool:
    """A project, its `Assets`, or a repository that has one. A folder of recordings stays that."""
    if not os.path.isdir(path):
        return False
    is_assets = path.resolve().name == "Assets" and is_project(path.resolve().parent)
    return is_project(path) or (
        bool(is_assets or projects_below(path) or has_scripts(path)) and not _has_recordings(path)
    )


def _has_recordings(path: Path) -> bool:
    return bool(recordings_in(path))

"""Works out which folders are behaviors, and which run each belongs to."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from mla_watch.model.logs.framework import UNKNOWN
from mla_watch.model.logs.metrics import Metric
from mla_watch.runs.records.launch import OWN_FOLDER, record_paths
from mla_watch.sources.logs.csv.log import is_csv_log
from mla_watch.sources.logs.events import EventDecoder
from mla_watch.sources.logs.history import History
from mla_watch.sources.logs.tail import event_files, is_csv, is_event_file
from mla_watch.system.files import children

RESULTS_FOLDERS = ("summaries", "results")
RUN_MARKERS = ("run_logs", "configuration.yaml")
NEVER_LOGS = {".git", ".venv", "node_modules", "site-packages", "__pycache__", "run_logs", OWN_FOLDER}
PEEK_BYTES = 16 * 1024
OLD_MODEL_PATH = re.compile(r"models[/\\](?P<run>.+)[/\\](?P<brain>[^/\\]+)")


@dataclass(frozen=True)
class BehaviorSource:
    """Where one behavior's log is."""

    name: str
    # A folder of event files, or one log file.
    source: Path

    @property
    def folder(self) -> Path:
        return self.source.parent if self.source.is_file() else self.source


@dataclass(frozen=True)
class RunSource:
    """Where a run is, with the logs of its behaviors."""

    run_id: str
    path: Path
    behaviors: tuple[BehaviorSource, ...] = ()

    @property
    def key(self) -> tuple[str, str]:
        """What identifies the run however it was named: the folder above it, and its name.

        Old runs of several brains have no folder of their own.
        """
        path = self.path.resolve()
        return str(path.parent), self.run_id.rpartition("/")[2]


def discover(path: Path) -> list[RunSource]:
    """Every run at or under `path`, which may also be one behavior or one file."""
    runs: dict[tuple[Path, str], RunSource] = {}
    is_log_file = os.path.isfile(path) and (is_event_file(path.name) or is_csv(path.name))
    sources = [path] if is_log_file else _walk(path)
    for source in sources:
        folder, name, behavior = _place(source)
        run = runs.get((folder.parent, name)) or RunSource(_run_id(path, folder, name), folder)
        if behavior is not None:
            run = replace(run, behaviors=(*run.behaviors, BehaviorSource(behavior, source)))
        runs[folder.parent, name] = run
    return list(runs.values())


def behaviors_in(run: Path) -> list[BehaviorSource]:
    """The behaviors of a folder that is known to be a run of today's layout."""
    return [BehaviorSource(folder.name, folder) for folder in children(run) if event_files(folder)]


def has_run_markers(folder: Path) -> bool:
    """Whether the folder has what only ML-Agents or `train` leaves in a run's."""
    # A project's own folder may hold a `mla_watch` too, so ours counts only with a launch in it.
    return any(os.path.exists(folder / marker) for marker in RUN_MARKERS) or bool(record_paths(folder))


def _walk(top: Path) -> Iterator[Path]:
    """Folders with event files, run folders that have none yet, and CSV logs."""
    visited = set()
    for folder, subfolders, files in os.walk(top, followlinks=True):
        real = os.path.realpath(folder)
        if real in visited:
            subfolders.clear()
            continue
        visited.add(real)
        if any(map(is_event_file, files)) or "run_logs" in subfolders:
            yield Path(folder)
        else:
            yield from filter(is_lone_csv_log, (Path(folder, name) for name in sorted(files) if is_csv(name)))
        subfolders[:] = sorted(name for name in subfolders if name not in NEVER_LOGS)


def is_lone_csv_log(csv: Path) -> bool:
    """Whether a CSV is all that there is of a log. Old releases wrote one beside each fuller folder of events."""
    return not event_files(csv.with_suffix("")) and os.path.isfile(csv) and is_csv_log(csv)


def _place(source: Path) -> tuple[Path, str, str | None]:
    """Works out whose log this is: the run's folder, the run's name, and the behavior's name, if it has a log."""
    files = [source] if source.is_file() else event_files(source)
    folder = _named(source.parent if source.is_file() else source)
    parent = _named(folder.parent)
    if is_csv(source.name) and source.is_file():
        if source.name == "progress.csv":
            return folder, folder.name, folder.name
        return source, *_split_old_name(source.stem, model_path="")
    if not files:
        return folder, folder.name, None
    if has_run_markers(parent):
        return parent, parent.name, folder.name
    head = _peek(files)
    if _is_modern(head) and parent.name not in RESULTS_FOLDERS:
        return parent, parent.name, folder.name
    inner = head.framework.log_folder
    if inner and folder.parts[-len(inner) :] == inner:
        folder = _named(folder.parents[len(inner) - 1])
    return folder, *_split_old_name(folder.name, str(head.logged_settings.get("model_path", "")))


def _named(folder: Path) -> Path:
    """The folder by a path that ends in its name, which `.` and `..` do not."""
    return folder.resolve() if folder.name in ("", "..") else folder


def _peek(files: list[Path]) -> History:
    """The start of a log: enough to tell which framework and release wrote it."""
    head = History()
    for path in files:
        try:
            with path.open("rb") as file:
                head.take(EventDecoder(path.name).feed(file.read(PEEK_BYTES)))
        except OSError:
            continue
        if head.framework is not UNKNOWN:
            break
    return head


def _is_modern(head: History) -> bool:
    """Whether a log is of ML-Agents 0.17 or later. Earlier releases log where they write, or use the oldest tags."""
    if not head.framework.follows_unity or head.logged_settings.keys() & {"summary_path", "model_path"}:
        return False
    return not any(tag.startswith("Info/") or tag.endswith("/Lesson") for tag in head.tags(Metric.LESSON))


def _split_old_name(name: str, model_path: str) -> tuple[str, str]:
    """Splits an old release's `<run>_<brain>` into the two names, or gives the whole name twice if it cannot.

    Both may hold underscores, so only the log can say where to split.
    """
    if match := OLD_MODEL_PATH.search(model_path):
        for run in (match["run"], match["run"].removesuffix("-0")):
            if name == f"{run}_{match['brain']}":
                return run.removesuffix("-0"), match["brain"]
    run, marker, brain = name.partition("-0_")
    return (run, brain) if run and marker and brain else (name, name)


def _run_id(top: Path, folder: Path, name: str) -> str:
    """The run's name, with the folders between it and the results folder: run-ids may hold slashes."""
    between = folder.relative_to(top).parts[:-1] if folder.is_relative_to(top) else ()
    start = max((index + 1 for index, part in enumerate(between) if part in RESULTS_FOLDERS), default=0)
    return "/".join([*between[start:], name])
